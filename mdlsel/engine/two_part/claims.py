"""Which simple values are discoveries, and how parameters are shown."""

from __future__ import annotations

from collections.abc import Mapping

from mdlsel.coding.words import coincidence, equation, is_simple, spelled
from mdlsel.engine.ranking import Ranking, Record
from mdlsel.engine.two_part.named import Named
from mdlsel.messages import Note

#: A simple value stands out where it beats every other value of its parameter by this many bits.
LEAD_BITS = 3.0
#: It is claimed where it is also this unlikely to be a coincidence. A location needs more, as origins are arbitrary.
MOST_CHANCE = 0.03
MOST_CHANCE_FOR_LOCATION = 0.005


def simple_values(source: Named, params: Mapping[str, float], weight: float | None) -> Record:
    """The keys `written` and `exact` of a row. Without the `weight` of its search, nothing is claimed."""
    fit, form, leads, exact = source.fit, source.form, {}, []
    for name, within in zip(form.free, form.ranges, strict=True):
        value, error = params[name], fit.std_errors.get(name)
        if not (weight and error and form.size == 1 and is_simple(value)) or within in ("count", "integer"):
            continue
        if (lead := source.lead(name, params, weight)) >= LEAD_BITS:
            leads[name] = lead
            chance = coincidence(value, max(abs(value - fit.params[name]), error))
            if chance <= (MOST_CHANCE_FOR_LOCATION if within == "real" else MOST_CHANCE):
                exact.append({"parameter": name, "equation": equation(name, value), "lead_bits": lead})
    # A symbol reads as a claim, and a fraction as a weaker one. Other values are shown as plain numbers.
    claimed, written = {each["parameter"] for each in exact}, {}
    for name, value in params.items():
        text = spelled(value)
        if name in claimed or (text[-1].isdigit() and not set(text) & set("√π" if name in leads else "√π/")):
            written[name] = text
    return {"written": written, "exact": exact}


def exact_notes(ranking: Ranking) -> list[Note]:
    """The simple values that the best model has found. Where it is model 0 or a mixture, there are none."""
    notes, best = [], ranking.best
    for found in best.extra.get("exact", ()):
        message = f"{found['equation']} is simple, and describes the data in {found['lead_bits']:.1f} bits fewer"
        message += " than any other value"
        if error := best.std_errors.get(found["parameter"]):
            message += f"; the data can't tell it from values within about {2 * error:.2g} of it"
        notes.append(Note("exact", message))
    return notes
