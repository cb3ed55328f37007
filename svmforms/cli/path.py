"""Follow the exact solution through every C, and list the breakpoints."""

import argparse

import svmforms as sf

from .options import add_parameter_arguments, add_problem_arguments, load_problem, print_json, working


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_parameter_arguments(parser, "C", "budget")
    parser.add_argument("--json", action="store_true", help="print the breakpoints as JSON")
    add_problem_arguments(parser)
    parser.epilog = "With --C or --budget, the solution there is printed instead. Rows count from 0."


def run(args: argparse.Namespace) -> None:
    X, y, kernel, _ = load_problem(args)
    with working("Following the path"):
        path = sf.regularisation_path(X, y, kernel=kernel)
    if args.C is not None or args.budget is not None:
        solution = path.at(C=args.C, budget=args.budget)
        if args.json:
            names = ("w", "b", "alpha", "objective", "margin", "total_slack")
            print_json({name: getattr(solution, name) for name in names} | {"gap": solution.certificate.gap})
        else:
            print(solution)
        return
    table, events = (
        path.table(),
        {C: group.drop(columns="C").to_dict("records") for C, group in path.events.groupby("C")},
    )
    if args.json:
        print_json({"rows": [row | {"events": events[row["C"]]} for row in table.to_dict("records")]})
    else:
        table["events"] = [", ".join(f"row {e['row']} {e['event']}" for e in events[C]) for C in table.C]
        print(table.to_string(index=False, float_format="{:.6g}".format) if len(table) else "", path, sep="\n\n")
