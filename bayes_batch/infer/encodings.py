"""The question about a text file that is not UTF-8."""

from bayes_batch.errors import WrongEncoding
from bayes_batch.infer.question import Choice, Question
from bayes_batch.messages import NAME, fact_of

_USUAL = {
    "cp1252": "Excel on Windows saved it as CSV, in Western Europe or the Americas.",
    "utf-16": "Excel saved it as Unicode text.",
    NAME: "It has another encoding, such as cp1250, shift-jis or gbk.",
}


def question(error: WrongEncoding) -> Question:
    return Question(fact_of(error.message), *(Choice({"encoding": name}, meaning) for name, meaning in _USUAL.items()))
