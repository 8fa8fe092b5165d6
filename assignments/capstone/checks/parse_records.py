import datetime

import numpy as np
import pandas as pd

import reference
from autograder.authoring import Exercise

from .inputs import SPELLINGS, UNDIAGNOSED, UNREADABLE

NOT_MEASUREMENTS = ["patient", "sampled", "diagnosis"]

parse = Exercise(reference.parse_records, points=3)


def export(rng, n, **columns):
    """As `read_csv(dtype=str)` gives it. The columns that are not given are in good order."""
    dates = [f"{rng.integers(13, 29)}/{rng.integers(1, 13):02d}/2025" for _ in range(n)]
    tidy = {
        "patient": [f"P{number:04d}" for number in rng.choice(900, n, replace=False)],
        "sampled": dates,
        "cell_size": rng.integers(2, 10, n),
        "diagnosis": rng.permutation(np.resize(["benign", "malignant"], n)),
    }
    return pd.DataFrame(
        {name: [str(each) or np.nan for each in cells] for name, cells in (tidy | columns).items()}
    )


def early_dates(rng, n):
    """Days that could be months."""
    pairs = (rng.choice(12, 2, replace=False) + 1 for _ in range(n))
    return [f"{day:02d}/{month:02d}/{rng.integers(2023, 2026)}" for day, month in pairs]


def mixed_measurements(rng):
    return rng.permutation([*UNREADABLE, "11", "1", "10", *map(str, rng.integers(2, 10, 7))])


def mixed_diagnoses(rng):
    return rng.permutation([*SPELLINGS[0], *SPELLINGS[1], *UNDIAGNOSED])


def its_dates(parse_records, raw):
    return parse_records(raw)[["sampled"]]


def its_measurements(parse_records, raw):
    return parse_records(raw)[["cell_size", "mitoses"]]


def its_diagnoses(parse_records, raw):
    return parse_records(raw)[["diagnosis"]]


def its_categories(parse_records, raw):
    column = parse_records(raw)["diagnosis"]
    is_categorical = column.dtype.name == "category"
    return {
        "categories": sorted(column.cat.categories) if is_categorical else [],
        "diagnosis": column,
    }


@parse.case(drive=its_dates, weight=2, draws=1)
def dates(rng):
    """The dates, whose days could all be taken for months."""
    return (export(rng, 5, sampled=early_dates(rng, 5)),)


@parse.case(drive=its_measurements, weight=3, draws=1)
def measurements(rng):
    """The measurements, with 1 and 10, blanks, words and numbers out of range."""
    return (export(rng, 16, cell_size=mixed_measurements(rng), mitoses=mixed_measurements(rng)),)


@parse.case(drive=its_diagnoses, weight=3, draws=1)
def diagnoses(rng):
    """The diagnoses, in many spellings, with blanks and other words."""
    return (export(rng, 16, diagnosis=mixed_diagnoses(rng)),)


@parse.case(drive=its_categories, draws=1)
def categorical(rng):
    """The diagnosis is a categorical column."""
    return (export(rng, 6),)


@parse.case(draws=1)
def whole_table(rng):
    """The whole table, with the same rows and columns."""
    return (export(rng, 4),)


@parse.case(hidden=True, drive=its_categories, draws=1)
def one_diagnosis(rng):
    """Both categories are there, even if only one diagnosis occurs."""
    return (export(rng, 5, diagnosis=[rng.choice(["benign", "malignant"])] * 5),)


@parse.case(hidden=True, draws=1)
def other_columns(rng):
    """Other measurements, repeated records, and row labels that are not 0, 1, 2 and so on."""
    raw = export(rng, 6, texture=rng.integers(1, 11, 6), radius=rng.integers(1, 11, 6))
    raw = raw.drop(columns="cell_size").iloc[[0, 1, 2, 2, 3, 4, 5]]
    return (raw.set_axis(rng.permutation(7) + 3),)


@parse.solution
def cell_by_cell(raw):
    def measurement(text):
        return int(text) if text in [str(number) for number in range(1, 11)] else None

    def diagnosis(text):
        word = str(text).strip().upper()
        return next((d for d in ("benign", "malignant") if word in (d.upper(), d[0].upper())), None)

    for name in raw.columns.difference(NOT_MEASUREMENTS):
        raw[name] = raw[name].apply(measurement).astype("Int64")
    raw["sampled"] = [datetime.datetime.strptime(text, "%d/%m/%Y") for text in raw["sampled"]]
    kinds = pd.CategoricalDtype(["malignant", "benign"], ordered=True)
    raw["diagnosis"] = raw["diagnosis"].apply(diagnosis).astype(kinds)
    return raw


@parse.solution
def joined_from_parts(raw):
    numbers = raw.drop(columns=NOT_MEASUREMENTS).apply(pd.to_numeric, errors="coerce")
    words = raw["diagnosis"].str.lower().str.strip().replace({"b": "benign", "m": "malignant"})
    return numbers.mask((numbers < 1) | (numbers > 10)).assign(
        diagnosis=words.astype("category").cat.set_categories(["benign", "malignant"]),
        sampled=pd.to_datetime(raw["sampled"], dayfirst=True),
        patient=raw["patient"],
    )


def with_measurements(raw, convert):
    numbers = raw.drop(columns=NOT_MEASUREMENTS).apply(pd.to_numeric, errors="coerce")
    return reference.parse_records(raw).assign(**convert(numbers))


def with_words(raw, words):
    """Exactly these words are read as diagnoses."""
    is_known = words.isin(["b", "benign", "m", "malignant"])
    return reference.parse_records(raw.assign(diagnosis=words.where(is_known)))


@parse.mistake
def month_first(raw):
    """You read 03/04/2025 as the 4th of March. The day comes first: give to_datetime a format."""
    dates = pd.to_datetime(raw["sampled"], format="mixed", dayfirst=False)
    return reference.parse_records(raw).assign(sampled=dates)


@parse.mistake
def dates_as_text(raw):
    """The column sampled still holds text, which does not sort by date. Convert it to dates."""
    return reference.parse_records(raw).assign(sampled=raw["sampled"])


@parse.mistake
def codes_kept(raw):
    """You keep numbers such as 0 and 99. A measurement outside 1 to 10 is missing."""
    return with_measurements(raw, lambda numbers: numbers)


@parse.mistake
def codes_clipped(raw):
    """You turn 99 into 10 and 0 into 1. Those are not measurements, so make them missing."""
    return with_measurements(raw, lambda numbers: numbers.clip(1, 10))


@parse.mistake
def zero_kept(raw):
    """You keep a measurement of 0. The scale starts at 1."""
    return with_measurements(raw, lambda numbers: numbers.where((numbers >= 0) & (numbers <= 10)))


@parse.mistake
def ten_lost(raw):
    """You make a measurement of 10 missing. The scale includes both of its ends."""
    return with_measurements(raw, lambda numbers: numbers.where((numbers >= 1) & (numbers < 10)))


@parse.mistake
def first_letter(raw):
    """You read "borderline" as benign and "missing" as malignant. Compare the whole word."""
    return with_words(raw, raw["diagnosis"].str.strip().str.lower().str[0])


@parse.mistake
def spaces_kept(raw):
    """You lose the diagnoses that have a space before or after them. Strip the spaces first."""
    return with_words(raw, raw["diagnosis"].str.lower())


@parse.mistake
def categories_from_the_data(raw):
    """Your categories are only those that occur. Name both when you make the column."""
    records = reference.parse_records(raw)
    return records.assign(diagnosis=records["diagnosis"].cat.remove_unused_categories())


@parse.mistake
def not_categorical(raw):
    """Your diagnosis column holds plain text. Make it categorical, with pd.Categorical."""
    return reference.parse_records(raw).astype({"diagnosis": object})
