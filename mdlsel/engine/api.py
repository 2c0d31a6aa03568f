"""The Python API. Each function checks its arguments, and calls what the subcommand of its name calls.

An analysis is imported when it is first used, so that `select` does not pay for the others.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Unpack, overload

from mdlsel.engine.arguments import Arguments
from mdlsel.engine.keywords import EstimateOptions, Frame, GateOptions, Options, PlanOptions, Values
from mdlsel.engine.questions import Checks, Questions
from mdlsel.engine.threads import on_one_thread
from mdlsel.messages import MdlselError

if TYPE_CHECKING:
    from mdlsel.engine.drift import Drift
    from mdlsel.engine.estimate import Estimate
    from mdlsel.engine.given import ConditionalRanking
    from mdlsel.engine.given.estimate import ConditionalEstimate
    from mdlsel.engine.goodness import Goodness
    from mdlsel.engine.joint import JointRanking
    from mdlsel.engine.joint.estimate import JointEstimate
    from mdlsel.engine.resolvability import Resolvability
    from mdlsel.engine.select import Selection
    from mdlsel.store import ModelFile, SavedModel


@overload
def select(values: Values = None, **options: Unpack[Options]) -> Selection: ...
@overload
def select(values: Values = None, *, given: Frame, **options: Any) -> ConditionalRanking: ...
@overload
def select(*, joint: Frame, **options: Any) -> JointRanking: ...
@on_one_thread
def select(values: Values = None, **options: Any) -> Any:
    """Rank the families and model 0 by codelength.

    `values` is a list, a numpy array, a pandas Series or an Arrow array. The keywords are the options of
    `mdlsel select`, with columns in place of their names: `select(hours, event=failed, families=["weibull"])`.
    """
    arguments = Arguments(values, options)
    if arguments.given:
        from mdlsel.engine.given import select_given

        terms = arguments.terms()
        return select_given(arguments.data(), arguments.settings, *terms)
    if arguments.joint:
        from mdlsel.engine.joint import select_joint

        marginals = arguments.pop("marginals") or ()
        return select_joint(arguments.data(), arguments.settings, marginals)
    from mdlsel.engine.select import select_sample

    return select_sample(arguments.data(), arguments.settings)


@overload
def estimate(values: Values = None, **options: Unpack[EstimateOptions]) -> Estimate: ...
@overload
def estimate(values: Values = None, *, given: Frame, **options: Any) -> ConditionalEstimate: ...
@overload
def estimate(*, joint: Frame, **options: Any) -> JointEstimate: ...
@on_one_thread
def estimate(values: Values = None, **options: Any) -> Any:
    """Find the distribution with the shortest description of the data, and answer questions from it.

    It takes the keywords of `select`, and those of `mdlsel estimate`: `estimate(x, quantiles=[0.5, 0.99])`. The
    result's `distribution` has scipy's method names.
    """
    arguments = Arguments(values, options)
    if arguments.given:
        from mdlsel.engine.given.estimate import check_questions, estimate_given

        terms, new = arguments.terms(), arguments.pop("predict")
        asked = arguments.take(Questions, "at", "quantiles")
        check_questions(asked.at, asked.quantiles, new is not None)
        result = estimate_given(arguments.data(), arguments.settings, *terms)
        return result if new is None else result.for_frame(new, asked.at, asked.quantiles)
    if arguments.joint:
        from mdlsel.engine.joint.estimate import Asked, estimate_joint

        points, marginals = arguments.take(Asked), arguments.pop("marginals") or ()
        return estimate_joint(arguments.data(), arguments.settings, points, marginals)
    from mdlsel.engine.estimate import estimate_sample

    questions = arguments.take(Questions)
    return estimate_sample(arguments.data(), arguments.settings, questions)


@overload
def goodness_of_fit(values: Values = None, **options: Unpack[GateOptions]) -> Goodness: ...
@overload
def goodness_of_fit(
    values: Values = None, *, model: str | os.PathLike[str] | ModelFile | SavedModel, **options: Unpack[GateOptions]
) -> Drift: ...
@overload
def goodness_of_fit(values: Values = None, *, given: Frame, **options: Any) -> ConditionalRanking: ...
@overload
def goodness_of_fit(*, joint: Frame, **options: Any) -> JointRanking: ...
@on_one_thread
def goodness_of_fit(values: Values = None, **options: Any) -> Any:
    """Tell whether `families` are good enough or, with `model`, whether the values have drifted from a saved model.

    It takes the keywords of `select`, and those of `mdlsel goodness-of-fit`. See the result's `verdict`.
    """
    arguments = Arguments(values, options)
    settings = arguments.settings
    if arguments.given:
        from mdlsel.engine.given import goodness_given

        terms = arguments.terms()
        return goodness_given(arguments.data(), settings, *terms)
    if arguments.joint:
        from mdlsel.engine.joint import goodness_joint

        marginals = arguments.pop("marginals") or ()
        return goodness_joint(arguments.data(), settings, marginals)
    checks, model = arguments.take(Checks), arguments.pop("model")
    checks.check_baseline(given=model is not None, families=bool(settings.families))
    if model is None:
        from mdlsel.engine.goodness import goodness_of_sample

        return goodness_of_sample(arguments.data(), settings, checks)
    from mdlsel.engine.drift import drift_of_sample
    from mdlsel.store import ModelFile, load

    saved = load(model) if isinstance(model, str | os.PathLike) else model
    baseline = saved.find(arguments.name if len(saved) > 1 else None) if isinstance(saved, ModelFile) else saved
    return drift_of_sample(arguments.data(), baseline, settings, checks)


@overload
def resolvability(values: Values = None, **options: Unpack[PlanOptions]) -> Resolvability: ...
@overload
def resolvability(values: Values = None, *, given: Frame, **options: Any) -> Resolvability: ...
@on_one_thread
def resolvability(values: Values = None, **options: Any) -> Any:
    """Tell how accurate an estimate can be with `n` rows, and which model they will support.

    The truth is the estimate from `values`, or else `truth`: a SPEC, a distribution, a frozen scipy law or a saved
    model. The keywords are those of `select` and of `mdlsel resolvability`.
    """
    from mdlsel.engine.resolvability import resolvability_of
    from mdlsel.engine.resolvability_plan import Plan

    arguments = Arguments(values, options)
    plan = arguments.take(Plan)
    if arguments.given:
        from mdlsel.engine.given.resolvability import resolvability_given

        terms = arguments.terms()
        return resolvability_given(arguments.data(), arguments.settings, plan, *terms)
    if arguments.joint:
        from mdlsel.engine.joint import NO_RESOLVABILITY

        raise MdlselError(NO_RESOLVABILITY)
    truth = arguments.pop("truth")
    if not arguments.has_rows:
        arguments.refuse_rest()
    elif truth is None:
        truth = arguments.data()
    else:
        raise MdlselError("give the values or `truth`, not both")
    return resolvability_of(truth, arguments.settings, plan)
