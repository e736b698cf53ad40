from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import clearwood
from clearwood.cli import edit_flags as flags
from clearwood.cli.options import Json, ModelFile, Several, TableFlags
from clearwood.cli.parsing import arguments, column_names
from clearwood.cli.terminal import print_json, print_text
from clearwood.writing import check_writable

_card = partial(typer.Option, rich_help_panel="A scorecard", show_default=False)
_tree = partial(typer.Option, rich_help_panel="A tree", show_default=False)
_any = partial(typer.Option, rich_help_panel="Any model", show_default=False)

Rows = Annotated[
    Path | None,
    typer.Argument(help="Rows with their classes, for the edit to learn from and be measured on."),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save the edited model.")
]


def edit(
    model: ModelFile,
    output: Output,
    reading: TableFlags,
    data: Rows = None,
    bins: Annotated[
        Several,
        _card(
            metavar="COL=CUT,...",
            help='New lines for a column: age=30,50 or "home=own|rent,shared". Write missing in '
            "the line that is to take missing values.",
        ),
    ] = None,
    add: Annotated[Several, _card(metavar="COL,...", help="Put columns in the card.")] = None,
    drop: Annotated[Several, _card(metavar="COL,...", help="Take columns out of it.")] = None,
    direction: Annotated[
        Several,
        _card(
            metavar="COL=WAY",
            help="Hold a column's risk to rising, falling, peak or valley. COL= frees it.",
        ),
    ] = None,
    points: Annotated[
        Several, _card(metavar="N=POINTS", help="Set and pin a line's points. N= frees them.")
    ] = None,
    prune: Annotated[list[int] | None, _tree(metavar="N", help="Make this node a leaf.")] = None,
    split: Annotated[
        Several,
        _tree(
            metavar="N:TEST",
            help='Force a test at a node: "0:income<=30000", "0:purpose=car,tv" or "0:income is '
            'missing". End a test with "or missing" to say where missing values go. For more '
            'branches: "0:income<=20000,50000" or "0:purpose=car|tv,home|boat".',
        ),
    ] = None,
    grow: Annotated[
        list[int] | None, _tree(metavar="N", help="Learn a subtree at this node.")
    ] = None,
    max_leaves: Annotated[
        int | None, _tree(metavar="N", min=2, help="The most leaves in each such subtree.")
    ] = None,
    decide: Annotated[
        Several, _tree(metavar="N=CLASS", help="Overrule a leaf. N= frees it again.")
    ] = None,
    threshold: Annotated[
        str | None,
        _any(
            metavar="P|METRIC|TARGET",
            help="Predict the positive class from this probability, or tune that on DATA for a "
            'metric or a target such as "recall>=0.9".',
        ),
    ] = None,
    cost: Annotated[
        Several,
        _any(metavar="CLASS=N", help="As for fit, in place of the model's costs and threshold."),
    ] = None,
    positive: Annotated[
        str | None, _any(metavar="CLASS", help="The class whose risk is meant.")
    ] = None,
    unknown: Annotated[
        str | None,
        _any(
            metavar="RULE",
            help="What a value that training never saw gets: average, riskiest or refuse.",
        ),
    ] = None,
    base_rate: Annotated[
        str | None, _any(metavar="P", help="Correct its risks to the population's event rate.")
    ] = None,
    calibrate: Annotated[
        bool, _any("--calibrate", help="Fit the level and slope of its risks to DATA.")
    ] = False,
    tiers: Annotated[
        str | None,
        _any(
            metavar="NAME=P,...|N",
            help="Name ranges of risk by their upper ends: approve=0.05,refer=0.15,decline=1. "
            "A number proposes that many from DATA, and none removes them.",
        ),
    ] = None,
    reason_text: Annotated[
        Several,
        _any(
            metavar="COL=CODE:TEXT",
            help="The code and wording of a column's reason, or of line N's. COL= keeps it out "
            "of the reasons.",
        ),
    ] = None,
    measure: Annotated[
        bool, _any(" /--no-measure", help="Skip measuring what the edit cost or gained on DATA.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Change a model by hand. show --lines numbers a card's lines, and --nodes a tree's nodes."""
    check_writable(output, model)
    loaded = clearwood.load(model)
    schema = loaded.schema  # its columns and classes tell what the flags' text means
    options = arguments(
        reading,
        bins=flags.by_key("--bins", bins, flags.read_bins, schema),
        add=column_names(add, schema.input_names),
        drop=column_names(drop, schema.input_names),
        monotone=flags.by_key("--direction", direction, flags.read_direction, schema),
        points=flags.by_key("--points", points, flags.read_points, schema),
        prune=prune,
        split=flags.by_key("--split", split, flags.read_split, schema),
        grow=grow,
        decide=flags.by_key("--decide", decide, flags.read_decision, schema),
        base_rate=None if base_rate is None else flags.read_share("--base-rate", base_rate),
        calibrate=calibrate,
        tiers=None if tiers is None else flags.read_tiers(tiers),
        reason_texts=flags.by_key("--reason-text", reason_text, flags.read_reason_text, schema),
        threshold=threshold,
        cost=cost,
        positive=positive,
        max_leaves=max_leaves,
        unknown=unknown,
        measure=measure,
    )
    edited = clearwood.edit(loaded, data, options.pop("target", None), output=output, **options)
    if as_json:
        print_json(edited.to_dict())
    else:  # with the numbers that a next edit needs
        numbers = {"tree": {"nodes": True}, "scorecard": {"lines": True}}.get(edited.kind, {})
        print_text(edited.describe(**numbers))
