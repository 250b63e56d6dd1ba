"""The points that a numeric label can take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    @property
    def points(self) -> int:
        return round((self.high - self.low) / self.step) + 1

    def nearest(self, value: float) -> float:
        """The nearest point of the scale; a value halfway between two goes up."""
        index = int((min(max(value, self.low), self.high) - self.low) / self.step + 0.5)
        return round(self.low + min(index, self.points - 1) * self.step, 10)
