"""The points that a numeric label can take."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    @property
    def points(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    def point(self, index: int) -> float:
        """The point that many steps up, rid of the error of adding them."""
        return round(self.low + index * self.step, 10 - min(0, round(math.log10(self.step))))

    def nearest(self, value: float) -> float:
        """The nearest point of the scale; a value halfway between two goes up."""
        index = int((min(max(value, self.low), self.high) - self.low) / self.step + 0.5)
        return self.point(min(index, self.points - 1))
