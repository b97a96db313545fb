"""Markdown tables, printed a row at a time."""


def print_head(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
