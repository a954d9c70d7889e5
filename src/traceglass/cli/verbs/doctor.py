from traceglass.cli.options import OutputFormat


def doctor(*, output_format: OutputFormat = "table") -> None:
    """Check the optional parts, and say how to get each missing one.

    ```
    traceglass doctor
    ```
    """
    import json

    from traceglass.cli.output import write_csv
    from traceglass.doctor import Check, all_checks
    from traceglass.model.text import printable

    checks = list(all_checks())
    if output_format == "json":
        print(json.dumps({"checks": [each._asdict() for each in checks]}, indent=1))
    elif output_format == "csv":
        write_csv(Check._fields, checks)
    else:
        width = max(len(each.part) for each in checks)
        for part, ok, detail, advice in checks:
            print(f"{'ok' if ok else 'missing':8} {part:{width}}  {printable(detail)}")
            if advice:
                print(f"{'':8} {'':{width}}  {printable(advice)}")
