"""What wakegym and its peers must both achieve."""

from peers.sample import Sample

SAC_BATCH = 256

SUCCESS_RATE = 0.99
VALIDATION_SPACING = 50_000  # steps
VALIDATION_EPISODES = 500
FIRST_VALIDATION_SEED = 2**52
FIRST_TEST_SEED = 2**52 + 2**51

ENCODER_ERROR = 0.0064  # of the velocity: twice that of a default training
MUON_RATE = 0.02
MUON_FLAGS = ("--hp", "optimizer=muon", "--hp", f"learning_rate={MUON_RATE}")

PENDULUM_RETURN = -200
PENDULUM_EPISODES = 20

# The reference value and the relative tolerance, for an open stream at Re 100.
_WAKE = {"St": (0.165, 0.03), "Cd": (1.34, 0.06), "Cl": (0.33, 0.10)}


def reached(seconds: float, steps: int) -> Sample:
    return Sample(seconds, f"{steps / 1e6:.2f} M steps")


def judge_wake(strouhal: float, mean_drag: float, lift_amplitude: float, field_error: float, share: float = 1) -> str:
    """Lists the values, and flags any that is further from its reference than that share of its tolerance."""
    verdicts = []
    for (name, (reference, tolerance)), value in zip(_WAKE.items(), (strouhal, mean_drag, lift_amplitude), strict=True):
        within = abs(value / reference - 1) <= share * tolerance
        verdicts.append(f"{name} {value:.4g}" + ("" if within else " (out of tolerance)"))
    return ", ".join([*verdicts, f"field error {field_error:.3f}"])
