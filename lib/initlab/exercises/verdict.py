"""What a check tells the reader."""

from dataclasses import dataclass

from initlab.markup import render


class Mistake(Exception):
    """What is wrong with an answer, in a teacher's words, with `code` between backticks."""


@dataclass(frozen=True, repr=False)
class Verdict:
    passed: bool
    words: str
    error: str = ""  # an exception, with the reader's lines that led to it

    @property
    def lead(self) -> str:
        return "Right." if self.passed else "Not yet."

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{self.lead} {self.words}\n{self.error}".rstrip()

    def _repr_html_(self) -> str:
        parts = enumerate(self.words.split("`"))
        words = [t"<code>{part}</code>" if i % 2 else t"{part}" for i, part in parts]
        error = [t"<pre>{self.error}</pre>"] if self.error else []
        return render(t"<p><b>{self.lead}</b> {words}</p>{error}")
