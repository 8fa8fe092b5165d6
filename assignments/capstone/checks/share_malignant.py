import reference
from autograder.authoring import Value, close_to


def posterior(prior, false_alarms):
    return float(reference.bayes_theorem([1 - prior, prior], [[false_alarms, 0.97]])[0, 1])


share = Value("share_malignant", posterior(0.02, 0.04), points=1, accept=close_to(0.002))


@share.solution
def to_three_decimals():
    return round(194 / (194 + 392), 3)


@share.mistake
def the_sensitivity():
    """That is the chance of an alarm if the sample is malignant. The question is the other way
    round: use Bayes' theorem."""
    return 0.97


@share.mistake
def specificity_for_false_alarms():
    """A benign sample raises an alarm with the probability 1 - specificity, and not specificity."""
    return posterior(0.02, 0.96)


@share.mistake
def in_per_cent():
    """That is a percentage. Give a share, between 0 and 1."""
    return 100 * posterior(0.02, 0.04)
