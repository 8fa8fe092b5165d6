"""Rewrite a function so that it means the same outside its file and class, and on Python 3.10."""

from __future__ import annotations

import ast
from typing import Any

# The only annotations that change what a class does.
_FIELD_MARKERS = ("ClassVar", "InitVar", "KW_ONLY")


class Standalone(ast.NodeTransformer):
    def __init__(self, class_name: str) -> None:
        self._class_name = class_name
        self._self: str | None = None
        self._is_in_class = False

    @classmethod
    def of(
        cls, node: ast.FunctionDef | ast.Lambda, owner: ast.ClassDef | None, uses_class: bool
    ) -> ast.FunctionDef | ast.Lambda:
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = []
        rewriter = cls(owner.name.lstrip("_") if owner else "")
        if uses_class and (parameters := [*node.args.posonlyargs, *node.args.args]):
            rewriter._self = parameters[0].arg
        rewriter.visit(node)
        return ast.fix_missing_locations(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        vars(node)["type_params"] = []
        was_in_class, self._is_in_class = self._is_in_class, False
        self.generic_visit(node)
        self._is_in_class = was_in_class
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        inside = Standalone("")
        inside._is_in_class = True
        return inside.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        written = node.annotation
        head = written.value if isinstance(written, ast.Subscript) else written
        is_marker = self._is_in_class and ast.unparse(head).endswith(_FIELD_MARKERS)
        node.annotation = head if is_marker else ast.Name("object", ast.Load())
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._class_name and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._class_name}{node.attr}"
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self._self and getattr(node.func, "id", "") == "super" and not node.args:
            node.args = [ast.Name(name, ast.Load()) for name in ("__class__", self._self)]
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        # `x[(*i, 0)]` would be written without its brackets, which needs Python 3.11.
        index = node.slice
        if isinstance(index, ast.Tuple) and any(isinstance(e, ast.Starred) for e in index.elts):
            items = [_call("slice", *_bounds(e)) if type(e) is ast.Slice else e for e in index.elts]
            node.slice = ast.BinOp(
                ast.Tuple(items, ast.Load()), ast.Add(), ast.Tuple([], ast.Load())
            )
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        # Python 3.12 writes quotes within an f-string's braces in a way that 3.10 cannot read.
        fields = [each for each in ast.walk(node) if isinstance(each, ast.FormattedValue)]
        if not any({"'", '"'} & set(ast.unparse(field.value)) for field in fields):
            return self.generic_visit(node)
        values: list[ast.expr] = []
        template = ast.Constant(_template(node, values))
        method = ast.Attribute(template, "format", ast.Load())
        return self.generic_visit(ast.copy_location(ast.Call(method, values, []), node))


def _template(text: Any, values: list[ast.expr]) -> str:
    """An f-string as a template for `str.format`. Its expressions are appended to `values`."""
    template = ""
    for part in text.values:
        if isinstance(part, ast.Constant):
            template += str(part.value).replace("{", "{{").replace("}", "}}")
            continue
        values.append(part.value)
        conversion = f"!{chr(part.conversion)}" if part.conversion >= 0 else ""
        spec = f":{_template(part.format_spec, values)}" if part.format_spec else ""
        template += f"{{{conversion}{spec}}}"
    return template


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _bounds(part: ast.Slice) -> list[ast.expr]:
    return [bound or ast.Constant(None) for bound in (part.lower, part.upper, part.step)]
