"""How often a diagnosis finds a planted fault, and how often it faults an honest picture.

python benchmarks/calibration.py [tuning | held-out] [CASES OF EACH KIND]

The thresholds were set on the tuning seeds. The manual reports the held-out ones.
"""

import sys

import corank
import planted

FIRST_SEED = {"tuning": 0, "held-out": 500_000}


def diagnosed(case, seed):
    return corank.diagnose(case.data, planted.as_drawn(case, seed), labels=case.labels)


def show(title, seed, case, diagnosis):
    print(f"  {title}, seed {seed}: {case.about}{', labeled' * case.has_labels}")
    for finding in diagnosis.findings:
        print(f"    {finding.kind}: {finding.text}")


def main(which="held-out", count=100):
    count, rates = int(count), {}
    for number, kind in enumerate(planted.KINDS):
        found = alone = 0
        for seed in range(start := FIRST_SEED[which] + 10_000 * number, start + count):
            case = planted.planted(kind, seed)
            diagnosis = diagnosed(case, seed)
            is_found = any(each.kind == kind and planted.is_located(case, each) for each in diagnosis.findings)
            found, alone = found + is_found, alone + (is_found and len(diagnosis.findings) == 1)
            if not is_found or len(diagnosis.findings) > 1:
                show(f"{kind} {'and more' if is_found else 'missed'}", seed, case, diagnosis)
        rates[kind] = f"{found} of {count} found and located, {alone} as the only finding"
    alarms = 0
    for seed in range(start := FIRST_SEED[which] + 100_000, start + 2 * count):
        case = planted.honest(seed)
        if (diagnosis := diagnosed(case, seed)).findings:
            alarms += 1
            show("false alarm", seed, case, diagnosis)
    rates["honest"] = f"{alarms} of {2 * count} with any finding"
    for kind, rate in rates.items():
        print(f"{kind:<10}{rate}")


if __name__ == "__main__":
    main(*sys.argv[1:])
