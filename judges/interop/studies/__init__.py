"""Published comparisons of judges, recomputed from their raw files."""

from judges.interop.studies.reproducing import STUDIES, Reproduction, reproduce

__all__ = ["STUDIES", "Reproduction", "reproduce"]
