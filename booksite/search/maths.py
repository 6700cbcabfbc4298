"""Inline maths as plain text, so that an excerpt reads well and TeX's commands match nothing."""

import re

from docutils.utils.math import tex2unichar as tex

SIGNS = tex.mathalpha | tex.mathbin | tex.mathop | tex.mathord | tex.mathrel
SIGNS |= {name: f"{name} " for name in ("log", "exp", "tanh", "sin", "cos", "max", "min")}
SIGNS |= {"sqrt": "√", "top": "ᵀ", "lVert": "‖", "rVert": "‖", "lvert": "|", "rvert": "|"}
GROUP = r"\s*(\{[^{}]*\}|\w)"


def without_tex(maths: str) -> str:
    r"""`\sqrt{2/n_\text{in}}` becomes `√(2/n_in)`."""
    maths = re.sub(r"\\(?:text|operatorname|math\w+)\{([^{}]*)\}", r"{\1}", maths)
    maths = re.sub(r"(?<=_)\{(\w+)\}", r"\1", maths)
    maths = re.sub(rf"\\[td]?frac{GROUP}{GROUP}", r"\1/\2", maths)
    maths = re.sub(r"\\([a-zA-Z]+|.)", lambda command: SIGNS.get(command[1], ""), maths)
    maths = re.sub(r"\{(\w*|\([^()]*\))\}", r"\1", maths).replace("^2", "²")
    return maths.replace("{", "(").replace("}", ")")
