from autograder.authoring import Value

leak = Value("leak", "C", points=1, choices="ABCD")


@leak.mistake
def spelling():
    """Each row's spelling is mended from that row alone, so nothing passes between the folds."""
    return "A"


@leak.mistake
def training_medians():
    """Those medians come from the training rows alone, just as they would for a new patient."""
    return "B"


@leak.mistake
def stratifying():
    """That only gives the folds the same mix of classes. No model sees a row that it is tested
    on."""
    return "D"
