"""Export the pandera schema of each form of input as YAML: `python schemas/export.py`."""

from pathlib import Path

import pandera.pandas as pandera

from bayes_batch.analyses import ANALYSES
from bayes_batch.rows.schema import range_checks
from bayes_batch.spec.columns import Kind
from bayes_batch.spec.reading_options import ReadingOptions

FOLDER = Path(__file__).parent


def pages() -> dict[Path, str]:
    found = {}
    for analysis in ANALYSES:
        for need in analysis().requests(ReadingOptions())[0].inputs:
            for form in (each for each in need.forms if each.columns[0].kind is not Kind.KEY):
                columns = {
                    column.name: pandera.Column(nullable=True, description=column.help)
                    if column.kind in (Kind.RESULT, Kind.STEP)
                    else pandera.Column(float, range_checks(column), nullable=True, description=column.help)
                    for column in form.columns
                }
                title = f"The {need.name} of {analysis.name}"
                lines = pandera.DataFrameSchema(columns, coerce=True, title=title).to_yaml().splitlines(keepends=True)
                # Without pandera's version, the file is the same whichever release wrote it.
                kept = [line for line in lines if not line.startswith("version:")]
                found[FOLDER / analysis.name / f"{'+'.join(form.names)}.yaml"] = "".join(kept)
    return found


if __name__ == "__main__":
    for stale in FOLDER.glob("*/*.yaml"):
        stale.unlink()
    for path, content in pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
