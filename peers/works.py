"""The comparisons."""

from peers import targets
from peers.contest import Comparison, Side, Work
from peers.worker import Call, Setting


def works(cores: int) -> dict[str, Work]:
    counts = sorted({cores, *(2**k for k in range(cores.bit_length()))})

    def threads(variable: str) -> tuple[Setting, ...]:
        return tuple(Setting(f"{n} thread{'s' * (n > 1)}", {variable: str(n)}) for n in counts)

    openmp = threads("OMP_NUM_THREADS")
    placements = (Setting("all cores"), Setting("one core", one_core=True))
    one_core = (Setting("one core", {"OMP_NUM_THREADS": "1"}, one_core=True),)

    # JAX's agents keep their buffers in torch, whose idle threads would spin on XLA's cores.
    inline = {"OMP_NUM_THREADS": "1", "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0"}
    xla = (
        Setting("XLA's defaults", {"OMP_NUM_THREADS": "1"}),
        Setting("inline dispatch", inline),
        Setting("inline, no YNNPACK", inline | {"XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type="}),
        Setting("1 thread", inline | {"PJRT_NPROC": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}),
    )

    def versus(title: str, unit: str, ours: Side, *peers: Side, rounds: int = 3) -> Work:
        return Work(title, unit, (Comparison(ours, peers),), rounds)

    def sac(width: int, steps: int) -> Work:
        return versus(
            f"SAC, {width} × {width}",
            "updates/s",
            Side("wakegym", Call("ours.sac", (width, steps))),
            Side("RLtools", Call("sac_rltools.updates", (width,)), threads("OPENBLAS_NUM_THREADS")),
            Side("SBX", Call("sac.updates", ("SBX", width)), xla),
            Side("SB3", Call("sac.updates", ("SB3", width)), openmp),
        )

    def ppo(name: str, settings: tuple[Setting, ...]) -> tuple[Side, Side]:
        probe = Call("ppo.throughput", (name, "Vortex-v0"))
        return (
            Side(f"{name} with our settings", Call("ppo.time_to_target", (name, False)), settings, probe),
            Side(f"{name} with the example's", Call("ppo.time_to_target", (name, True)), settings, probe),
        )

    def pendulum(name: str, settings: tuple[Setting, ...]) -> Side:
        return Side(name, Call("pendulum.peer_learn", (name,)), settings, Call("pendulum.peer_throughput", (name,)))

    def bridge(slots: int, variant: str = "") -> tuple[Comparison, Comparison]:
        def side(name: str, function: str, settings: tuple[Setting, ...] = (Setting(),)) -> Side:
            return Side(f"{name} of {slots}", Call(f"pendulum.{function}", (slots,)), settings)

        peer = (side("AsyncVectorEnv", "async_vector", placements),)
        return (
            Comparison(side("wakegym's batch", "bridge"), peer, variant),
            Comparison(side("wakegym's client", "served"), peer, f"{slots} of them, through the server to Python"),
        )

    def single() -> tuple[Comparison, ...]:
        peers = (
            Side("dm_env_rpc", Call("dm_rpc.steps"), placements),
            Side("AsyncVectorEnv", Call("stepping.async_vector"), placements),
        )
        free = Comparison(Side("wakegym", Call("stepping.single")), peers)
        together = Comparison(Side("wakegym together", Call("stepping.single"), one_core), peers, "both on one core")
        apart = Comparison(Side("wakegym apart", Call("stepping.single_apart")), peers, "each on a core of its own")
        return (free, together, apart) if cores > 1 else (free,)

    def lbmpy(case: str) -> tuple[Side, ...]:
        return (Side(f"lbmpy, {case}", Call("lbm.solve", (case,)), openmp),)

    envpool = (Side("EnvPool", Call("stepping.envpool", (1024,)), threads("ENVPOOL_THREADS")),)
    same_step = Side("same-step", Call("stepping.vector", (1024, "SameStep")))
    solver = Side("wakegym", Call("ours.flow_solve"))
    return {
        "sac-64": sac(64, 20_000),
        "sac-176": sac(176, 4000),
        "sac-256": sac(256, 2000),
        "ppo": versus(
            "PPO to 99 % on `Vortex-v0`",
            "s",
            Side("wakegym", Call("ours.ppo_time_to_target")),
            *ppo("SBX", xla),
            *ppo("SB3", openmp),
            rounds=5,
        ),
        "ppo-conv": versus(
            "PPO with convolutions on `Sink-v0`",
            "steps/s",
            Side("wakegym", Call("ours.ppo_throughput", ("Sink-v0",))),
            Side("SB3", Call("ppo.throughput", ("SB3", "Sink-v0")), openmp),
        ),
        "batch": Work(
            "1,024 environments from Python",
            "steps/s",
            (
                Comparison(Side("wakegym", Call("stepping.vector", (1024, "NextStep"))), envpool),
                Comparison(same_step, envpool, variant="with same-step autoreset"),
                Comparison(
                    Side("make_sb3_vec", Call("stepping.sb3_vector", (1024,))), envpool, variant="by `make_sb3_vec`"
                ),
            ),
        ),
        "single": Work("One environment from Python", "steps/s", single()),
        "gym-sac": versus(
            "SAC on `--gym Pendulum-v1`",
            "s",
            Side("wakegym", Call("pendulum.learn")),
            pendulum("SBX", xla),
            pendulum("SB3", openmp),
        ),
        "gym-bridge": Work("`Pendulum-v1` in a worker", "steps/s", (*bridge(1), *bridge(4, "in four workers"))),
        "sink": versus(
            "`Sink-v0` on one core",
            "steps/s",
            Side("wakegym", Call("ours.benchmark", ("env/sink", "Step$/grid=32/envs=1$")), one_core),
            Side("SciPy's sparse LU", Call("sink_lu.steps"), one_core),
        ),
        "cylinder": versus(
            "`Cylinder-v0` on one core",
            "steps/s",
            Side("wakegym", Call("stepping.vector", (16, "SameStep", "Cylinder-v0")), one_core),
            Side("NGSolve", Call("channel_fem.steps"), one_core),
            Side("lbmpy", Call("channel_lbm.steps"), one_core),
        ),
        "pir": versus(
            "Training the encoder",
            "steps/s",
            Side("wakegym", Call("ours.benchmark", ("pirenc", "TrainingStep$"))),
            Side("JAX with Adam", Call("pir_train.steps", ("Adam",)), xla),
        ),
        "pir-error": versus(
            f"Training the encoder to an error of {targets.ENCODER_ERROR}",
            "s",
            Side("wakegym", Call("pir_error.ours")),
            Side("JAX with Muon", Call("pir_train.time_to_error"), xla, Call("pir_train.steps", ("Muon",))),
        ),
        "csv": versus(
            "A CSV file of 196 MB to frames",
            "s",
            Side("wakegym", Call("table.flow_import")),
            Side("pandas, read_csv and pivot", Call("table.pivot")),
            Side("pandas, read_csv and factorize", Call("table.scatter")),
            rounds=5,
        ),
        "flow": Work(
            "The wake at Re 100, as accurate a field",
            "s",
            (
                Comparison(solver, lbmpy("finest")),
                Comparison(solver, lbmpy("fine"), variant="St, Cd and Cl alone, within a quarter of their tolerances"),
                Comparison(solver, lbmpy("coarse"), variant="the same, within their tolerances"),
            ),
        ),
    }
