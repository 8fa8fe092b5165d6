import numpy as np
import pandas as pd

import reference
from autograder.authoring import Exercise

latest = Exercise(reference.latest_records, points=2)


def visits(rng, counts):
    """Records by patient and by date, of patients who came this many times each."""
    n = sum(counts)
    names = [f"P{number:04d}" for number in rng.choice(900, len(counts), replace=False)]
    days = np.sort(rng.choice(700, n, replace=False))
    return pd.DataFrame(
        {
            "patient": np.repeat(names, counts).tolist(),
            "sampled": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "cell_size": rng.integers(1, 11, n) * 1.0,
            "mitoses": rng.integers(1, 11, n) * 1.0,
            "diagnosis": pd.Categorical.from_codes(rng.integers(0, 2, n), ["benign", "malignant"]),
        }
    )


def reordered(records, order):
    return (records.iloc[order].reset_index(drop=True),)


@latest.case(draws=1)
def out_of_order(rng):
    """Three patients, whose records are in no order."""
    return reordered(visits(rng, [3, 1, 2]), [0, 5, 2, 3, 1, 4])


@latest.case(draws=1)
def undiagnosed(rng):
    """One patient's last record has no diagnosis, and another patient has none at all."""
    records = visits(rng, [3, 1, 2])
    records.loc[[2, 3], "diagnosis"] = np.nan
    return (records,)


@latest.case(draws=1)
def gap_in_the_latest(rng):
    """A measurement is missing from a latest record, but not from the one before it."""
    records = visits(rng, [2, 1, 2])
    records.loc[1, "mitoses"] = np.nan
    return (records,)


@latest.case(hidden=True, draws=1)
def copied_records(rng):
    """60 patients with copied records, other measurements, and other row labels."""
    records = visits(rng, rng.integers(1, 5, 60)).rename(columns={"mitoses": "texture"})
    order = rng.permutation(np.append(records.index, rng.choice(records.index, 40)))
    return (records.iloc[order].set_axis(rng.permutation(len(order)) + 5),)


def diagnosed(records):
    return records[records["diagnosis"].notna()]


@latest.solution
def by_idxmax(records):
    known = diagnosed(records)
    return known.loc[known.groupby("patient")["sampled"].idxmax()].set_index("patient")


@latest.solution
def by_a_dict(records):
    newest = {}
    for _, row in diagnosed(records).iterrows():
        if row["patient"] not in newest or row["sampled"] > newest[row["patient"]]["sampled"]:
            newest[row["patient"]] = row.drop("patient")
    return pd.DataFrame(newest).T


def last_rows(records):
    return records.drop_duplicates("patient", keep="last").set_index("patient")


@latest.mistake
def last_in_the_table(records):
    """You keep the record that stands last in the table. The rows are not in order of date."""
    return last_rows(diagnosed(records))


@latest.mistake
def patient_still_a_column(records):
    """You have the right rows, but patient is still a column. Make it the index, with set_index."""
    return diagnosed(records).sort_values("sampled").drop_duplicates("patient", keep="last")


@latest.mistake
def earliest(records):
    """You keep each patient's oldest record, and not the most recent."""
    return last_rows(diagnosed(records).sort_values("sampled", ascending=False))


@latest.mistake
def dropped_too_late(records):
    """You lose a patient whose last record has no diagnosis, although an earlier one has. Drop the
    undiagnosed records before you pick the latest."""
    return diagnosed(last_rows(records.sort_values("sampled")))


@latest.mistake
def undiagnosed_kept(records):
    """You keep records that have no diagnosis. Drop them first."""
    return last_rows(records.sort_values("sampled"))


@latest.mistake
def gaps_dropped(records):
    """You drop records that only lack a measurement. Tell dropna which column to look at."""
    return reference.latest_records(records.dropna())


@latest.mistake
def last_of_each_column(records):
    """A gap in the latest record is filled from an older one. groupby's last() and first() do that,
    since they skip missing values column by column. Keep whole rows."""
    return diagnosed(records).sort_values("sampled").groupby("patient").last()


@latest.mistake
def copies_kept(records):
    """A latest record that was copied appears twice in your table. Keep one row for a patient."""
    known = diagnosed(records)
    is_latest = known["sampled"] == known.groupby("patient")["sampled"].transform("max")
    return known[is_latest].set_index("patient")
