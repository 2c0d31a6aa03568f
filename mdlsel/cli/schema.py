"""`mdlsel schema`."""

import json

import click

from mdlsel.cli.options import examples_text


@click.command("schema", epilog=examples_text([("for a validator", "mdlsel schema")]))
def command() -> None:
    """Print the JSON Schema that each line of --json follows."""
    from mdlsel.report.schema import output_schema

    click.echo(json.dumps(output_schema(), indent=1))
