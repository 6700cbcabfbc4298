"""A function's parameters and result, without the detail that would crowd them out."""

import inspect
import re
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from typing import Any, Self, TypeAliasType, Union, get_args, get_origin

import numpy as np


def parameters(item: Any) -> str:
    """The parameters and their defaults, with no annotations."""
    try:
        found = inspect.signature(item, annotation_format=Format.STRING).parameters.values()
    except ValueError:  # an exception class takes whatever its built-in base takes
        return ""
    bare = [p.replace(annotation=p.empty) for p in found if p.name != "self"]
    return re.sub(r"<(?:function |class ')?([\w.]+)[^>]*>", r"\1", str(inspect.Signature(bare)))


def result(function: Any, owner: str = "") -> str:
    """The type that a function returns. `owner` names its class, if it is a method."""
    original = inspect.unwrap(function)
    annotation = get_annotations(original, format=Format.FORWARDREF)["return"]
    if inspect.isgeneratorfunction(original) and not inspect.isgeneratorfunction(function):
        return f"ContextManager[{readable(get_args(annotation)[0], owner)}]"
    return readable(annotation, owner)


def readable(annotation: Any, owner: str) -> str:
    """A type with its aliases spelled out, and every kind of NumPy array as `array`."""
    origin = get_origin(annotation) or annotation
    if isinstance(origin, TypeAliasType):
        return readable(origin.__value__, owner)
    if isinstance(origin, ForwardRef):
        return origin.__forward_arg__
    plain = {np.ndarray: "array", Callable: "function", Self: owner, ...: "..."}
    if origin in plain:
        return plain[origin]
    if origin in (None, type(None)):
        return "None"
    inside = [readable(argument, owner) for argument in get_args(annotation)]
    if origin is Union:
        return " | ".join(inside)
    return f"{origin.__name__}[{', '.join(inside)}]" if inside else str(origin.__name__)
