"""Putting ordered rules to the rows of any table, a block at a time."""

from typing import Any

import numpy as np

from c45jit.kernels.common.dtypes import Longs
from c45jit.kernels.compiler.bitsets import words_for
from c45jit.kernels.rules.coverage import ABOVE, AT_MOST, EQUALS, Lists
from c45jit.kernels.rules.first_match import MatchScratch, RuleTests, count_shared_terms, decide
from c45jit.prediction.rows import RowLayout, RowReader
from c45jit.rules.conditions import Conditions
from c45jit.schema import Schema

_MOST_WORDS = 32  # of the rows that are asked together
_SCRATCH_WORDS = 1 << 21


class RuleMatcher:
    """Finds the rule that decides each row. Any number of threads may call it."""

    def __init__(self, conditions: Conditions, terms: Lists, schema: Schema) -> None:
        self.conditions, self.terms, self.schema = conditions, terms, schema
        self.tested: list[int] = np.unique(conditions.records["attribute"]).tolist()
        self.reader = RowReader(schema, self.tested, always_gathers=True)
        self._n_levels = 1 + int(np.diff(terms.starts).max(initial=0))
        self._n_shared = np.zeros(len(terms.starts) - 1, np.int64)
        count_shared_terms(terms, self._n_shared)
        self._questions: dict[RowLayout, RuleTests] = {}

    def deciders(self, table: Any) -> Longs:
        """The index of the first rule that each row meets, or else the number of rules."""
        rows, n_conditions = self.reader.open(table), len(self.conditions.records)
        if (questions := self._questions.get(rows.layout)) is None:
            questions = self._questions[rows.layout] = self._prepare(rows.layout)
        most_words = min(_MOST_WORDS, _SCRATCH_WORDS // (n_conditions + self._n_levels))
        n_words, out = max(1, min(words_for(rows.count), most_words)), np.empty(rows.count, "i8")

        def work(address: int, start: int, stop: int) -> None:
            answers = MatchScratch(
                is_asked=np.empty(n_conditions, np.bool_),
                passing=np.empty((n_conditions, n_words), np.int64),
                levels=np.empty((self._n_levels, n_words), np.int64),
                undecided=np.empty(n_words, np.int64),
            )
            decide(questions, answers, address, out[start:stop])

        rows.share(work)
        return out

    def _prepare(self, layout: RowLayout) -> RuleTests:
        """Give each condition the closed range of numbers or codes that can pass it."""
        records, at = self.conditions.records, self.conditions.records["attribute"]
        cuts = self.reader.thresholds(layout, at, records["threshold"])
        with np.errstate(over="ignore"):
            past_cuts = np.where(cuts == np.inf, np.nan, np.nextafter(cuts, np.inf))
        last_codes = np.array([len(each.values) - 1 for each in self.schema.attributes], float)[at]
        relations = [records["relation"] == each for each in (ABOVE, AT_MOST, EQUALS)]
        return RuleTests(
            conditions=records,
            value_sets=self.conditions.value_sets,
            offsets=self.reader.offsets(layout, at),
            lows=np.select(relations, [past_cuts, -np.inf, records["value"]], 0.0),
            highs=np.select(relations, [np.inf, cuts, records["value"]], last_codes),
            terms=self.terms,
            n_shared=self._n_shared,
        )
