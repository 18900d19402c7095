"""silcorr formats"""

import typer

from silcorr.cli import _shared as shared

app = typer.Typer()


@app.command()
def formats(context: typer.Context, as_json: shared.Json = False) -> None:
    """List the formats that `ingest` recognises.

    \b
    Example: silcorr formats
    """
    from silcorr.reports.views.ingestion import format_list

    shared.show(shared.workspace(context).formats(), format_list, as_json)
