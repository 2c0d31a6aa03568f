"""The JSON Schema of --json. docs/json.md is made from it, and a test fails on any key that it lacks."""

from mdlsel.engine.settings import CRITERIA
from mdlsel.report.records import SCHEMA
from mdlsel.report.schema_nodes import (
    Node,
    choice,
    flag,
    free,
    listed,
    named,
    number,
    numbers,
    optional_text,
    or_null,
    record,
    rows,
    sometimes,
    text,
    value,
    whole,
)

_PARAMETERS = {
    "params": named("Parameters by name", value()),
    "std_errors": named("Their standard errors", value()),
    "scipy": or_null(record("`getattr(scipy.stats, name)(**kwds)` is the law", name=text(), kwds=named("", numbers()))),
}
_TERM = {"name": text(), "coefficient": value(), "std_error": value()}
_INTERVAL = {"low": value(), "high": value()}
_QUANTILE = {"p": number(), "x": value(), **_INTERVAL, "empirical": value(), "n_beyond": value()}

_MODEL = {
    "name": text("A family, a mixture such as `normal-mixture-2`, or `model0`"),
    "k": number("Fitted parameters; for model 0, an effective number"),
    **_PARAMETERS,
    "loglik": number("Σ ln(P(cell) / resolution) in nats, comparable with other tools' log-likelihood"),
    "model_bits": number("The bits that name the model and its parameters"),
    "data_bits": number("The bits of the data under it"),
    "total_bits": number("Their sum"),
    "posterior": number("Its probability among these models"),
    "gap_bits": number("(Its total bits - model 0's) / n"),
    "max_cdf_error": value("The largest distance between its CDF and the data's"),
    **sometimes("at a limit", reduces_to=text("The simpler family whose parameters are shown")),
    **sometimes("only if false", converged=flag("Whether the search reached a maximum")),
    **sometimes("in `goodness-of-fit`", evidence=number("loglik - (k/2) ln n")),
    **sometimes(
        "with `two-part`",
        word_bits=number("The length of the parameters' code word"),
        written=named("Parameters as the code writes them", text()),
        exact=rows("Simple values that the data single out", parameter=text(), equation=text(), lead_bits=value()),
    ),
    **sometimes(
        "with `--given`",
        location=text("What the terms add up to, such as the mean or the log odds"),
        formula=text("The terms, as `--terms` takes them"),
        terms=rows("Coefficients, in the data's units", **_TERM),
        spread_formula=optional_text("The terms of the spread"),
        spread_terms=rows("Their coefficients", **_TERM),
        knots=named("The knots of each spline", listed("", number())),
        network=free("The weights of each hidden unit"),
    ),
    **sometimes("with `--given` or `--joint`", reference=text("The candidate that model 0 is built on")),
    **sometimes(
        "with `--joint`",
        components=listed("Each one's `weight`, `mean`, and `cov` or `shape`", named("", numbers())),
        marginals=rows("Each column's law", column=text(), name=text(), **_PARAMETERS),
        correlation=listed("The copula's matrix", listed("", number())),
    ),
}
_RANKING = {
    "data": record(
        "The sample",
        n=number("Rows that were used, or their total weight"),
        missing=number("Rows that were left out for an empty cell"),
        resolution=numbers("The step of the values, or 0; with `--joint`, one for each column"),
        **sometimes("if there are any", censored=number("Rows that are censored")),
        **sometimes("with `--serial`", effective_n=number("The independent rows that they are worth")),
        **sometimes(
            "with `--given`",
            given=listed("The predictors", text()),
            classes=or_null(listed("The two labels of a binary response", text())),
        ),
        **sometimes("with `--joint`", joint=listed("The columns", text())),
    ),
    "criterion": choice("The code for parameters", *CRITERIA),
    "best": text("The first of `models`; `constant` if all values are equal"),
    "best_family": optional_text("The first that is neither model 0 nor a mixture"),
    "verdict": choice(
        "Adequate if `p0` ≤ `--max-p0`; else tolerated if within `--tolerance` and `--max-cdf-error`",
        *("adequate", "tolerated", "poor"),
    ),
    "p0": number("Model 0's probability"),
    "gap_bits": value("That of the best candidate"),
    "models": rows("Every fitted candidate and model 0, shortest first", **_MODEL),
    "skipped": rows("Every other candidate", name=text(), reason=text()),
}
_HEAPING = record(
    "Where values heap on round numbers: the keys above, for the values rounded to `step`",
    step=number(),
    **{name: {"$ref": f"#/properties/{name}"} for name in _RANKING if name != "criterion"},
)

#: The keys at the top of a record, by where they appear.
SECTIONS: dict[str, dict[str, Node]] = {
    "Every record": {
        "schema": {"const": SCHEMA, "description": "Raised when a key changes its meaning. New keys don't raise it"},
        "source": optional_text("The file as it was named"),
        "column": optional_text("With `--interval` or `--joint`, the names with commas between them"),
        "group": optional_text("The value of `--by`"),
        "notes": rows("Remarks. Scripts match on the code", code=text(), message=text()),
        "error": text("Why the sample could not be analysed. Only the first four keys come with it"),
    },
    "`select`, `estimate` and `goodness-of-fit`": _RANKING | {"heaping": _HEAPING},
    "`estimate`": {
        "model": optional_text("The model that gives the answers, or `average`; in a gate, the one that is tested"),
        "parts": rows("The models that make up the law", name=text(), weight=number()),
        "parameters": rows("With intervals", name=text(), value=value(), std_error=value(), **_INTERVAL),
        "mean": value("Null where the law has none"),
        "sd": value("Likewise"),
        "median": value("The law's median"),
        "iqr": value("The distance between its quartiles"),
        "modes": listed("Its peaks", value()),
        "level": number("The level of all intervals"),
        "interval_method": text("How they were found"),
        "at": rows(
            "`--at`",
            x=numbers("With `--joint`, one for each column"),
            pdf=value("The density, or the probability of a count"),
            **sometimes("for one column", cdf=value("P(X ≤ x)"), mass=value("P(X = x)")),
            **sometimes(
                "with `--joint`",
                **{f"conditional_{key}": value("Of the response, given the rest") for key in ("pdf", "cdf", "mean")},
            ),
        ),
        "quantiles": rows("`--quantiles`, beside the sample's own and the count of rows beyond", **_QUANTILE),
        "return_levels": rows("`--return-period`", period=number(), **_QUANTILE),
        "probabilities": rows("`--above` and `--below`", side=choice("", "above", "below"), **_QUANTILE),
        "shortfalls": rows("`--shortfall`", p=number(), x=value(), **_INTERVAL, empirical=value()),
        "tail": record(
            "`--tail-above`. The ranking is then that of the excesses",
            threshold=number("X"),
            n=number("Rows above it"),
            rate=number("The probability of exceeding it"),
            **{end: value("An end of the rate's interval") for end in _INTERVAL},
            body=text("The model below it"),
            thresholds=rows(
                "The quantiles at other thresholds",
                threshold=number(),
                n=number(),
                model=text(),
                quantiles=rows(**_QUANTILE),
            ),
        ),
        "grid": named("`--grid`: its columns by name", listed("", value())),
        "code": text("`--code`"),
        "terms": rows("`--given`: the coefficients of `model`", **_TERM),
        "predictions": rows(
            "`--predict`: one for each new row",
            row=whole("Its number, from 1"),
            mean=value("The conditional mean"),
            quantiles=rows("`--quantiles`", p=number(), x=value()),
            at=rows("`--at`", x=number(), pdf=value(), cdf=value()),
            **sometimes("if it has a response", density=value("The density of that value")),
            **sometimes(
                "for a binary response",
                probability=value("That of the second class"),
                **{"class": optional_text("The likelier class")},
            ),
        ),
        "response": text("`--joint`: the Y of f(y given x)"),
        "when": rows(
            "`--when`: the response's law at these values of the other columns",
            given=named("", number()),
            mean=value(),
            sd=value(),
            quantiles=rows(p=number(), x=value()),
        ),
    },
    "`goodness-of-fit`": {
        "max_cdf_error": value("That of `model`"),
        "inconclusive": flag("Whether it passed on too few rows for that to mean much"),
        "misfit": rows(
            "Where `model` misses, the clearest first",
            **sometimes(
                "for one column",
                low=value("The range starts above this; null is no limit"),
                high=value("It ends here"),
                value=value("The only value in it that could be recorded, if there is just one"),
                observed=number("Rows in the range"),
                expected=number("Rows that the model expects there"),
            ),
            **sometimes("with `--given`", aspect=text("What is wrong"), bits=number("What mending it saves")),
            **sometimes(
                "with `--joint`",
                degrees=named("A mixed moment, by its degree in each column", whole()),
                score=number("Its distance from the model's, in standard errors"),
            ),
            **sometimes("with `--given` or `--joint`", message=text("The finding in words")),
        ),
        "tests": rows("`--tests`", model=text(), test=text(), statistic=value(), p_value=number(), draws=whole()),
        "baseline": record(
            "`--model`: the saved model",
            name=text(),
            n=number(),
            **{key: optional_text() for key in ("source", "column", "group")},
        ),
        "shifts": rows(
            "`--max-increase` and `--max-decrease`",
            p=number("The quantile's probability"),
            direction=choice("The side that is gated", "increase", "decrease"),
            limit=number("The change that is allowed"),
            relative=flag("Whether `limit`, `change`, `low` and `high` are shares of the baseline"),
            baseline=value("The baseline's quantile"),
            x=value("The new quantile"),
            change=value("Positive for an increase"),
            **{end: value("An end of its interval") for end in _INTERVAL},
            passed=flag("False if the change exceeds the limit, and chance can't explain it"),
            inconclusive=flag("Whether it passed with an interval that reaches beyond the limit"),
        ),
    },
    "`resolvability`": {
        "truth": or_null(
            record("The law; `n` is the rows it was estimated from", law=text(), estimated=flag(), n=value())
        ),
        "curve": rows(
            "One for each sample size. Bits are for one value, and null is infinite",
            n=whole("The sample size"),
            resolvability_bits=value("The index of resolvability"),
            complexity_bits=value("Its part for describing the model"),
            approximation_bits=value("Its part for the model's divergence from the truth"),
            model=optional_text("The model that attains it"),
            law=optional_text("That model with its parameters"),
            params=or_null(named("Those parameters", value())),
            hellinger2_bound=value("The bound on the expected squared Hellinger error"),
            **sometimes(
                "with `--simulate`",
                simulated=record(
                    "Measured means",
                    samples=whole(),
                    **{key: value() for key in ("redundancy_bits", "redundancy_std_error")},
                    **{key: value() for key in ("hellinger2", "hellinger2_std_error")},
                ),
            ),
        ),
        "switches": rows("Where the best model changes", n=whole(), **{"from": optional_text(), "to": text()}),
        "accuracy": record("`--accuracy`", hellinger2=number(), n=value(), model=optional_text()),
        "minimax": record(
            "`--minimax`",
            family=text("The family"),
            ranges=named("The range of each parameter", listed("", number())),
            jeffreys_bits=number("log2 of the integral of Jeffreys' prior"),
            lengths=rows(
                "In bits for all n rows",
                n=whole(),
                **{f"{key}_bits": number() for key in ("length", "two_part_redundancy", "redundancy", "regret")},
            ),
        ),
    },
}


def output_schema() -> Node:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "One line of mdlsel's --json",
        "type": "object",
        "properties": {name: node for keys in SECTIONS.values() for name, node in keys.items()},
        "required": ["schema", "source", "column", "group"],
        "oneOf": [{"required": keys} for keys in (["error"], [*_RANKING, "notes"], ["curve", "notes"])],
    }
