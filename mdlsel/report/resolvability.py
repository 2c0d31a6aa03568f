"""The index of resolvability for people, and as a table for spreadsheets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mdlsel.report.text import number, paragraph, table

if TYPE_CHECKING:
    from mdlsel.engine.resolvability import Point, Resolvability
    from mdlsel.engine.resolvability.minimax import Minimax

_MOST_SWITCHES = 8
_COLUMNS = ("n", "resolvability_bits", "complexity_bits", "approximation_bits", "model", "hellinger2_bound", "law")
_LEGEND = (
    "R_n, in bits a value, is the complexity of the best model plus its error of approximation. It bounds the "
    "redundancy of --criterion two-part. The H² bound limits the mean squared Hellinger error with --penalty 2."
)


def show_resolvability(result: Resolvability) -> list[str]:
    blocks = []
    if source := result.source:
        standing = "The truth is" if source.rows is None else "An estimate stands in for the truth:"
        blocks.append(paragraph(f"{standing} {source.name}. {_answer(result)}"))
        if any(point.model for point in result.curve):
            blocks += [_curve(result), _laws(result), _switches(result), _simulated(result), paragraph(_LEGEND)]
    return [*blocks, *(_minimax(result.minimax, result.sizes) if result.minimax else ())]


def _name(model: str | None) -> str:
    return "model 0" if model == "model0" else model or "-"


def _answer(result: Resolvability) -> str:
    if accuracy := result.accuracy:
        error = f"a mean squared Hellinger error of {accuracy.hellinger2:g}"
        if accuracy.n is None:
            return f"No number of rows guarantees {error} with this list."
        condition = "If it is right, then from" if result.source and result.source.rows else "From"
        return f"{condition} {accuracy.n:,} rows on, {error} or less is guaranteed."
    point = _headline(result)
    if point.model is None:
        return "No law on the list can approximate it: R_n is infinite."
    return (
        f"With {point.n:,} rows the data support {_name(point.model)}, and the mean squared Hellinger error is at most "
        f"{number(min(point.hellinger2_bound, 2), 2)}."
    )


def _headline(result: Resolvability) -> Point:
    """At the data's own size, or else as near to 1,000 rows as there is."""
    wanted = (result.source and result.source.rows) or 1000
    return min(result.curve, key=lambda point: max(point.n / wanted, wanted / point.n))


def _curve(result: Resolvability) -> str:
    rows = [
        (
            f"{point.n:,}",
            *(number(value, 3) for value in point[1:4]),
            number(point.hellinger2_bound, 3),
            _name(point.model),
        )
        for point in result.curve
    ]
    return table(("n", "R_n", "complexity", "approx.", "H² bound", "model"), rows, ">>>>><")


def _laws(result: Resolvability) -> str:
    """Each law that attains R_n, at the first size where it does."""
    first: dict[str | None, int] = {}
    for point in sorted(result.curve, key=lambda each: each.n):
        first.setdefault(point.law, point.n)
    width = len(f"{max(first.values()):,}")
    return "\n".join(["Attained by:", *(paragraph(str(law), f"  {n:>{width},}  ") for law, n in first.items())])


def _switches(result: Resolvability) -> str:
    if not result.switches:
        return paragraph(f"The best model does not change up to {max(result.sizes):,} rows.")
    shown = result.switches[-_MOST_SWITCHES:]
    steps = ", ".join(f"to {_name(after.name)} at {n:,}" for n, _, after in shown)
    earlier = len(result.switches) - len(shown)
    more = f" --json lists {earlier} earlier changes too." if earlier else ""
    return paragraph(f"The best model changes from {_name(shown[0].before.name)} {steps} rows.{more}")


def _simulated(result: Resolvability) -> str:
    measured = [(point, point.simulated) for point in result.curve if point.simulated]
    if not measured:
        return ""
    rows = [
        (
            f"{point.n:,}",
            f"{number(run.redundancy_bits, 3)} ± {number(round(run.redundancy_std_error, 14), 2)}",
            number(point.resolvability_bits, 3),
            f"{number(run.hellinger2, 3)} ± {number(run.hellinger2_std_error, 2)}",
            number(point.hellinger2_bound, 3),
        )
        for point, run in measured
    ]
    heading = f"Means of {measured[0][1].samples:,} simulated samples, with standard errors, beside their bounds:"
    return paragraph(heading) + "\n" + table(("n", "redundancy (λ=1)", "R_n", "H² (λ=2)", "H² bound"), rows, ">")


def _minimax(box: Minimax, sizes: tuple[int, ...]) -> list[str]:
    ranges = " and ".join(f"{name} from {low:g} to {high:g}" for name, (low, high) in box.ranges.items())
    lead = (
        f"For {box.family} with {ranges}, log2 ∫√det J is {box.jeffreys_bits:.3f}. Under Jeffreys' prior these are "
        "the minimax bits for all n rows: the length of the parameters and the redundancy of a two-part code, and the "
        "redundancy and the regret of the best code."
    )
    rows = [(f"{n:,}", *(f"{bits:.2f}" for bits in box.lengths(n).values())) for n in sizes]
    return [paragraph(lead), table(("n", "length", "two-part redundancy", "least redundancy", "regret"), rows, ">")]


def resolvability_brief(result: Resolvability) -> dict[str, str]:
    if result.source is None:
        assert result.minimax is not None
        return {"family": result.minimax.family, "log2 ∫√det J": f"{result.minimax.jeffreys_bits:.3f}"}
    point, heading = _headline(result), "R_n" if result.source.rows is None else "estimated R_n"
    cells = {"n": f"{point.n:,}", "model": _name(point.model), heading: number(point.resolvability_bits, 3)}
    cells["H² bound"] = number(point.hellinger2_bound, 3)
    if result.accuracy:
        cells["rows needed"] = f"{result.accuracy.n:,}" if result.accuracy.n else "-"
    return cells


def resolvability_columns(result: Resolvability) -> dict[str, Any]:
    """One row for each n."""
    columns: dict[str, Any] = {"n": list(result.sizes)}
    if source := result.source:
        columns |= {key: [getattr(point, key) for point in result.curve] for key in _COLUMNS}
        columns["estimated"] = [source.rows is not None] * len(result.curve)
    if runs := [point.simulated for point in result.curve if point.simulated]:
        columns |= {f"simulated_{key}": [getattr(run, key) for run in runs] for key in runs[0]._fields}
    if result.accuracy:
        columns["rows_needed"] = [result.accuracy.n] * len(result.curve)
    if result.minimax:
        lengths = [result.minimax.lengths(n) for n in result.sizes]
        columns |= {f"minimax_{key}": [each[key] for each in lengths] for key in lengths[0]}
    return columns
