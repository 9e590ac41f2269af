"""The thresholds that verdicts rest on. benchmarks/calibration.py measures what they do.

Raise RULES_VERSION with any change that can change a verdict, since papers cite it.
"""

RULES_VERSION = 2

# With fewer neighbors, chance holes cut curves. With more, small groups reach into others.
NEIGHBORS = 20
# Fewer points than this are strays, and are judged one by one.
SMALLEST_GROUP = 5
# Nearly all neighbors or cases, with room for a few that chance puts elsewhere.
NEARLY_ALL = 0.8

# The eye sees a gap that is this share of the picture's diagonal, and the first of these times the spacing on
# both sides. For a gap that is twice as wide, the second is enough.
VISIBLE_GAP, GAP_OVER_SPACING = 0.025, (2.5, 1.6)
# Between small groups it also sees a gap as wide as their radius, down to this share.
NARROWEST_GAP = 0.015

# An even continuum that is cut in two has a separation of √12 = 3.5, and where methods tear one, chance leaves up to 5.
# A separation is wide if even its lower bound is past the first of these, and ordinary if it is under the second.
WIDE, SEPARATION = 5.0, 5.6
# A border is thin if even its upper bound is under the first of these, and like any cut if it reaches the second.
THIN, ORDINARY = 0.8, 1.15
# With fewer points in all, the bounds are so wide that groups which touch would pass for one. A border whose figures
# both lean toward a gap is then left undecided.
FEW_POINTS = 250
# With a smaller share of an ordinary cut's links, next to nothing joins two groups.
UNLINKED = 0.1
# A point belongs to no group if it is this many times farther from its neighbors than they are from theirs, and the
# data around it is this many times sparser. The first decides in many dimensions, and the second in few.
OUTLIER_DISTANCE, OUTLIER_SPARSITY = 2.5, 100

# Two groups overlap if the picture mixes them this much more than the data does.
OVERLAP = 0.25
# Two drawn neighbors lie in different layers if the data is this many times sparser midway than at either.
FOLD_SPARSITY = 2.5
# Smaller shares of a group's points in folds, or of all points astray, leave a reading of the groups as it is.
FOLDED_SHARE, STRAY_SHARE = 0.07, 0.01
# A point is misplaced if it is this many times farther from its neighbors than they are from each other.
MISPLACED_DISTANCE = 6

# Factors by which a picture clearly shows a difference, is nearly right, and gets a size or a distance wrong.
CLEARLY, NEARLY_RIGHT, WRONG_SIZE, WRONG_DISTANCE = 1.25, 1.4, 2.5, 1.6
# A reading holds if it is surely right in more than this share of cases, and fails if it is surely right in less.
MOSTLY = 0.7
# Fewer groups than this agree or disagree by chance too often.
FEWEST_GROUPS = 4

# Good pictures of data with groups or few dimensions reach this trustworthiness.
TRUSTWORTHY = 0.93
# A finding of this severity turns its claim to "no".
SEVERE = 0.5
