"""`mdlsel families`."""

import click

from mdlsel.cli.options import examples_text


@click.command(
    "families",
    epilog=examples_text([("the catalogue", "mdlsel families"), ("for a script", "mdlsel families --json")]),
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each family, one a line.")
def command(as_json: bool) -> None:
    """List the families with their parameters, by the data that they can describe."""
    from mdlsel.cli.printing import show
    from mdlsel.families.catalogue import CATALOGUE, groups
    from mdlsel.families.own import own_families
    from mdlsel.report.catalogue import family_record, show_catalogue
    from mdlsel.report.records import json_line

    families = [*CATALOGUE.values(), *own_families()]
    if as_json:
        click.echo("\n".join(json_line({}, family_record(family)) for family in families))
    else:
        show(show_catalogue(families, groups()))
