"""Usage: validate_reports.py SCHEMA REPORT.json REPORT.xml

Fails unless the JSON report follows the schema, has no key that the schema leaves out, and has the
same verdict as the JUnit report.
"""

import json
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from jsonschema import Draft202012Validator


def forbid_other_keys(schema: Any) -> None:
    """The published schema allows keys to be added; this makes sure that they get described."""
    if isinstance(schema, dict):
        if "properties" in schema:
            schema["unevaluatedProperties"] = False
        for part in schema.values():
            forbid_other_keys(part)


def main(schema_file: str, json_file: str, junit_file: str) -> None:
    schema = json.loads(Path(schema_file).read_bytes())
    report = json.loads(Path(json_file).read_bytes())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(report)
    forbid_other_keys(schema)
    Draft202012Validator(schema).validate(report)

    junit = ElementTree.parse(junit_file)
    verdict = "pass"
    if junit.findall(".//testcase/error"):
        verdict = "error"
    elif junit.findall(".//testcase/failure"):
        verdict = "fail"
    if verdict != report["verdict"]:
        sys.exit(f"JUnit says {verdict} and JSON says {report['verdict']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
