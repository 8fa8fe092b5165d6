"""The released tables: the dirtied export, its cleaned form, and the synthetic patients."""

import numpy as np
import pandas as pd

import reference
from autograder.authoring import secret_rng

from .inputs import SPELLINGS, UNDIAGNOSED, UNREADABLE

NEW_PATIENTS = 5000

real = pd.read_csv("private/breast_cancer.csv")
real_measurements = real.drop(columns="malignant")


def dirtied(rng):
    """The real table as text, with spoilt measurements and with records that cleaning must drop."""
    true = real.iloc[rng.permutation(len(real))].reset_index(drop=True)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 730, len(true)), "D")
    measurements = true[real_measurements.columns]
    spoilt = rng.choice(UNREADABLE, measurements.shape)
    current = measurements.astype(str).mask(rng.random(measurements.shape) < 0.02, spoilt)
    current.insert(0, "patient", [f"P{number:04d}" for number in range(1, len(true) + 1)])
    current.insert(1, "sampled", days)
    current["diagnosis"] = [rng.choice(SPELLINGS[label]) for label in true["malignant"]]

    def other_visits(n, days_later):
        visits = current.iloc[rng.choice(len(current), n, replace=False)].copy()
        nudged = measurements.loc[visits.index] + rng.integers(-1, 2, (n, measurements.shape[1]))
        visits[measurements.columns] = nudged.clip(1, 10).astype(str)
        visits["sampled"] += pd.to_timedelta(days_later * rng.integers(1, 9, n), "D")
        return visits

    copied = current.iloc[rng.choice(len(current), 20, replace=False)]
    undiagnosed = other_visits(15, 11).assign(diagnosis=rng.choice(UNDIAGNOSED, 15))
    export = pd.concat([current, copied, other_visits(45, -37), undiagnosed], ignore_index=True)
    export["sampled"] = export["sampled"].dt.strftime("%d/%m/%Y")
    return export.iloc[rng.permutation(len(export))]


def as_csv(table, **options):
    return table.to_csv(float_format="%g", lineterminator="\n", **options)


# The same in every course, so that the model answers describe the pictures that students get.
export = dirtied(np.random.default_rng(9))
patients = reference.latest_records(reference.parse_records(export))

# The rows are independent draws, so their order says nothing about their labels.
new_measurements, new_labels = reference.draw_examples(
    real_measurements, real["malignant"], NEW_PATIENTS, secret_rng("new patients")
)

GENERATED = {
    "export.csv": as_csv(export, index=False),
    "patients.csv": as_csv(patients),
    "new_patients.csv": as_csv(
        pd.DataFrame(new_measurements, columns=real_measurements.columns), index=False
    ),
}
