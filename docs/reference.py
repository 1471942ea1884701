"""Write docs/api.md from the docstrings of the public names: python docs/reference.py"""

import dataclasses
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
MODULES = (
    "study adversary multiclass distributions methods learners losses estimator risk sweep report analysis theory core"
)
MEMBERS = {
    "Outcome": "plot animate refit",
    "Settle": "needs",
    "Study": "run report command",
    "Refutation": "plot",
    "Worst": "plot",
    "Calibration": "gap psi plot",
    "Distribution": (
        "eta rows priors from_uniform uniforms draw sample test_points even_points eta_law bayes_risk bayes_risk_se "
        "nearest_neighbour_risk exponential_risk optimal_phi_risk optimal_phi_risk_se is_additive has_variance "
        "density_box remarks support products has_product_masses box_masses holds_records"
    ),
    "Gaussian": "root log_density",
    "Hypercube": "minimax_rate least_excess",
    "Boost": "choose_weights choose_rows choose_base choose_step rule departure fit_line line_seconds",
    "Method": "schedule check_parts check_size counts_obstacle on_population seconds memory",
    "NewtonLogitBoost": "response",
    "Problem": "n search",
    "Round": "search regress restricted",
    "Learner": "prepare prepare_counts prepare_regression collect check seconds memory",
    "SklearnLearner": "revision",
    "Tree": "limits",
    "Loss": (
        "derivative second_derivative weights line_search conditional_risk minimiser probability optimal_risk "
        "wrong_sign_risk gap psi psi_inverse tight_example is_calibrated dominance"
    ),
    "BoostingClassifier": "get_params set_params decision_function staged_decision_function predict_proba margins",
    "Metric": "excess for_law",
    "Ranking": "quality of_scores",
    "Job": "seconds memory",
    "Measurement": "measure check check_size seconds memory",
    "StopRule": "rounds choose",
    "Trial": "refit chosen seed_globals X y tally P path rng evaluator",
    "Evidence": "asked words placed name coverage table means last overall ranking",
    "PowerLaw": "ceil order",
}
"""A name is public if it is in one of those modules' `__all__`, and a member of a class if it is listed here."""
OPENING = """# Python API

These names are public, and later releases keep them working. Anything else may change. Bad input raises
`simulate.core.InputError`, which is a `ValueError`. This page is made from the docstrings, which `help()` shows too.

`Study`, `Setup`, `load`, `run`, `analyze`, `evaluate`, the four executors, `PowerLaw` and `InputError` can also be
imported from `simulate` itself. After `import simulate`, each module below is there too.
"""


def public() -> Iterator[tuple[str, str, Any]]:
    """Each module's name, with each of its public names and their values."""
    for module in (importlib.import_module(f"simulate.{name}") for name in MODULES.split()):
        yield from ((module.__name__, name, getattr(module, name)) for name in module.__all__)


def parameters(value: Any) -> list[inspect.Parameter]:
    if not (inspect.isfunction(value) or inspect.isclass(value)) or value.__name__.endswith("Error"):
        return []
    return [p for p in inspect.signature(value).parameters.values() if not p.name.startswith("_") and p.name != "self"]


def sections(value: Any) -> tuple[str, dict[str, str]]:
    """A docstring's prose, and what it says of each parameter and attribute, its base classes' parameters included."""
    prose, *rest = re.split(r"\n*^(?:Parameters|Attributes)\n-+\n", inspect.getdoc(value) or "", flags=re.M)
    entries = dict(re.findall(r"^(\S.*?) : (.*(?:\n .*)*)", "\n".join(rest), flags=re.M))
    missing = {p.name for p in parameters(value)} - {name for names in entries for name in names.split(", ")}
    for base in value.__bases__ if inspect.isclass(value) and missing else ():
        entries |= {names: text for names, text in sections(base)[1].items() if missing & set(names.split(", "))}
    return prose, entries


def _call(name: str, value: Any) -> str:
    def shown(p: inspect.Parameter) -> str:
        is_plain = (
            len(text := repr(p.default)) < 24 and not text.startswith("<") and not dataclasses.is_dataclass(p.default)
        )
        return p.name if p.default is p.empty else f"{p.name}={text if is_plain else '…'}"

    return f"`{name}({', '.join(map(shown, parameters(value)))})`"


def _line(text: str) -> str:
    pieces = " ".join(text.split()).split("`")
    return "`".join(piece if k % 2 else re.sub(r"([*<])", r"\\\1", piece) for k, piece in enumerate(pieces))


def _entry(name: str, value: Any) -> Iterator[str]:
    prose, entries = sections(value)
    yield f"\n### {name}\n\n{_call(name, value)}\n\n" + "\n\n".join(map(_line, prose.split("\n\n"))) + "\n"
    lines = [f"- `{names}`: {_line(text)}" for names, text in entries.items()]
    for member in MEMBERS.get(name, "").split():
        item = inspect.getattr_static(value, member)
        function = getattr(item, "fget", None) or getattr(item, "func", item)
        call = _call(f".{member}", item) if item is function else f"`.{member}`"
        lines.append(f"- {call}: {_line(sections(function)[0])}")
    if lines:
        yield "\n" + "\n".join(lines) + "\n"


def page() -> str:
    pieces, seen = [OPENING], []
    for module, name, value in public():
        if f"\n## `{module}`\n" not in pieces:
            pieces.append(f"\n## `{module}`\n")
        if value not in seen and (inspect.isfunction(value) or (inspect.isclass(value) and value.__name__ == name)):
            pieces += _entry(name, value)
        seen.append(value)
    return "".join(pieces)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
