"""What an import found."""

from pydantic import BaseModel


class ImportReport(BaseModel):
    classes: dict[str, int]

    def to_text(self) -> str:
        return "\n".join(f"{name}: {count}" for name, count in self.classes.items())
