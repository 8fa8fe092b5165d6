import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from autograder.authoring import Exercise, drawn


def draw_lines(sizes, training, validation, scale="log"):
    _, axes = plt.subplots()
    axes.plot(sizes, training, label="training")
    axes.plot(sizes, validation, label="validation")
    axes.set(xscale=scale, xlabel="training examples", ylabel="error")
    axes.legend()


def plot_learning_curve(sizes, training, validation):
    draw_lines(sizes, training.mean(axis=0), validation.mean(axis=0))


plot = Exercise(plot_learning_curve, points=2, drive=drawn)


def runs(rng, count, sizes):
    shape = count, len(sizes)
    return np.array(sizes), rng.uniform(0, 0.05, shape), rng.gamma(2, 0.04, shape) + 0.05


@plot.case(draws=1)
def three_runs(rng):
    """3 runs at 5 sizes."""
    return runs(rng, 3, [10, 20, 50, 150, 400])


@plot.case(hidden=True, draws=1)
def square(rng):
    """As many runs as sizes, where a wrong axis raises no error."""
    return runs(rng, 4, [8, 30, 100, 250])


@plot.solution
def by_pandas(sizes, training, validation):
    means = pd.DataFrame({"held out": validation.mean(0), "train": training.mean(0)}, sizes)
    means.plot(logx=True, marker="o", xlabel="m", ylabel="share wrong", title="Learning curve")


@plot.solution
def with_bands(sizes, training, validation):
    for errors in (training, validation):
        plt.semilogx(sizes, np.mean(errors, 0), "s--")
    plt.legend(["Training error", "Validation error"])
    plt.fill_between(sizes, validation.min(0), validation.max(0), alpha=0.2)
    plt.xlabel("size")
    plt.ylabel("mean error")
    plt.grid()


@plot.mistake
def first_run_only(sizes, training, validation):
    """You draw the first run alone. Draw the mean of all the runs."""
    draw_lines(sizes, training[0], validation[0])


@plot.mistake
def medians(sizes, training, validation):
    """You draw the median of the runs. Draw their mean."""
    draw_lines(sizes, np.median(training, axis=0), np.median(validation, axis=0))


@plot.mistake
def linear_axis(sizes, training, validation):
    """Your sizes are on a linear axis, which crowds the small ones. Make it logarithmic."""
    draw_lines(sizes, training.mean(axis=0), validation.mean(axis=0), "linear")
