"""Small notebooks in nbgrader's format, written as dicts."""

import copy
import json

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def cell(kind, source, name=None, **labels):
    made = {"cell_type": kind, "metadata": {}, "source": source}
    if kind == "code":
        made |= {"execution_count": None, "outputs": []}
    if name:
        defaults = {"grade": False, "locked": False, "solution": False, "task": False}
        made["metadata"]["nbgrader"] = {**defaults, "grade_id": name, "schema_version": 3, **labels}
    return made


def code(source):
    return cell("code", source)


def text(source):
    return cell("markdown", source)


def given(name, source):
    return cell("code", source, name, locked=True)


def answer(signature, body):
    lines = ["### BEGIN SOLUTION", *body.split("\n"), "### END SOLUTION"]
    source = "\n    ".join([f"def {signature}:", *lines])
    return cell("code", source, signature.partition("(")[0], solution=True)


def asserts(name, points, public, hidden=""):
    if hidden:
        public += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return cell("code", public, name, grade=True, locked=True, points=points)


def written(name, points, model="The model answer."):
    return cell("markdown", model, name, grade=True, solution=True, points=points)


def task(name, points, source):
    return cell("markdown", source, name, task=True, locked=True, points=points)


def notebook(cells, kernel=KERNEL):
    cells = [{"id": f"cell-id-{number}", **each} for number, each in enumerate(cells)]
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def load(path):
    document = json.loads(path.read_bytes())
    for each in document["cells"]:
        each["source"] = "".join(each["source"])
    return document


def dump(document):
    return json.dumps(document, indent=1).encode()


def index_of(document, name):
    ids = [each["metadata"].get("nbgrader", {}).get("grade_id") for each in document["cells"]]
    return ids.index(name)


def find(document, name):
    return document["cells"][index_of(document, name)]


def answered(release, **bodies):
    """The release with these function bodies, or these texts, in place of their stubs."""
    document = copy.deepcopy(release)
    for name, body in bodies.items():
        target = find(document, name)
        if target["cell_type"] == "markdown":
            target["source"] = body
        else:
            head = target["source"][: target["source"].index("# YOUR CODE HERE")]
            target["source"] = head + body.replace("\n", "\n    ")
    return document


def rewritten(solved, **bodies):
    """A solved notebook with these function bodies in place of the model solutions."""
    document = copy.deepcopy(solved)
    for name, body in bodies.items():
        target = find(document, name)
        head = target["source"][: target["source"].index("### BEGIN SOLUTION")]
        target["source"] = head + body.replace("\n", "\n    ")
    return document
