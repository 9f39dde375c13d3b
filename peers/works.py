"""The comparisons and their goals."""

from peers.contest import Goal, Side, Work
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

    def sac(width: int, steps: int, ratios: tuple[float, float], recorded: tuple[float, float]) -> Work:
        ours = Side("wakegym", Call("ours.sac", (width, steps)))
        sbx = Side("SBX", Call("sac.updates", ("SBX", width)), xla, recorded=recorded[0])
        sb3 = Side("SB3", Call("sac.updates", ("SB3", width)), openmp, recorded=recorded[1])
        goals = (Goal(ours, (sbx,), ratios[0]), Goal(ours, (sb3,), ratios[1]))
        return Work(f"SAC, {width} × {width}", "updates/s", goals)

    def ppo(name: str, settings: tuple[Setting, ...], ratio: float, recorded: float | None = None) -> Goal:
        probe = Call("ppo.throughput", (name, "Vortex-v0"))
        recipes = (
            Side(f"{name} with our settings", Call("ppo.time_to_target", (name, False)), settings, probe, recorded),
            Side(f"{name} with the example's", Call("ppo.time_to_target", (name, True)), settings, probe, recorded),
        )
        return Goal(Side("wakegym", Call("ours.ppo_time_to_target")), recipes, ratio)

    def pendulum(name: str, settings: tuple[Setting, ...]) -> Goal:
        peer = Side(name, Call("pendulum.peer_learn", (name,)), settings, Call("pendulum.peer_throughput", (name,)))
        return Goal(Side("wakegym", Call("pendulum.learn")), (peer,), 2)

    def bridge(slots: int, variant: str = "") -> tuple[Goal, Goal]:
        def side(name: str, function: str, settings: tuple[Setting, ...] = (Setting(),)) -> Side:
            return Side(f"{name} of {slots}", Call(f"pendulum.{function}", (slots,)), settings)

        peer = (side("AsyncVectorEnv", "async_vector", placements),)
        return (
            Goal(side("wakegym's batch", "bridge"), peer, 1, variant),
            Goal(side("wakegym's client", "served"), peer, variant="and on through the server to the Python client"),
        )

    def single() -> tuple[Goal, ...]:
        peers = (
            Side("dm_env_rpc", Call("dm_rpc.steps"), placements),
            Side("AsyncVectorEnv", Call("stepping.async_vector"), placements),
        )
        free = Goal(Side("wakegym", Call("stepping.single")), peers, 2)
        together = Goal(Side("wakegym together", Call("stepping.single"), one_core), peers, 2, "both on one core")
        apart = Goal(Side("wakegym apart", Call("stepping.single_apart")), peers, 2, "each on a core of its own")
        return (free, together, apart) if cores > 1 else (free,)

    def versus(title: str, unit: str, ours: Side, ratio: float, *peers: Side) -> Work:
        return Work(title, unit, (Goal(ours, peers, ratio),))

    def lbmpy(case: str, recorded: float | None = None) -> tuple[Side, ...]:
        return (Side(f"lbmpy, {case}", Call("lbm.solve", (case,)), openmp, recorded=recorded),)

    envpool = (Side("EnvPool", Call("stepping.envpool", (1024,)), threads("ENVPOOL_THREADS")),)
    same_step = Side("same-step", Call("stepping.vector", (1024, "SameStep")))
    solver = Side("wakegym", Call("ours.flow_solve"))
    importer = Side("wakegym", Call("table.flow_import"))
    cylinder = Side("wakegym", Call("stepping.vector", (16, "SameStep", "Cylinder-v0")), one_core)
    return {
        "sac-256": sac(256, 1000, ratios=(1.7, 4), recorded=(216, 82)),
        "sac-64": sac(64, 10_000, ratios=(2.5, 15), recorded=(1590, 204)),
        "ppo": Work("PPO to 99 % on `Vortex-v0`", "s", (ppo("SBX", xla, 3), ppo("SB3", openmp, 6, 59)), rounds=5),
        "ppo-conv": versus(
            "PPO with convolutions on `Sink-v0`",
            "steps/s",
            Side("wakegym", Call("ours.ppo_throughput", ("Sink-v0",))),
            3,
            Side("SB3", Call("ppo.throughput", ("SB3", "Sink-v0")), openmp),
        ),
        "batch": Work(
            "1,024 environments from Python",
            "steps/s",
            (
                Goal(Side("wakegym", Call("stepping.vector", (1024, "NextStep"))), envpool, 2),
                Goal(same_step, envpool, variant="with same-step autoreset"),
                Goal(Side("make_sb3_vec", Call("stepping.sb3_vector", (1024,))), envpool, variant="by `make_sb3_vec`"),
            ),
        ),
        "single": Work("One environment from Python", "steps/s", single()),
        "gym-sac": Work("SAC on `--gym Pendulum-v1`", "s", (pendulum("SBX", xla), pendulum("SB3", openmp))),
        "gym-bridge": Work("`Pendulum-v1` in a worker", "steps/s", (*bridge(1), *bridge(4, "in four workers"))),
        "sink": versus(
            "`Sink-v0` on one core",
            "steps/s",
            Side("wakegym", Call("ours.benchmark", ("env/sink", "Step$/grid=32/envs=1$")), one_core),
            40,
            Side("SciPy's sparse LU", Call("sink_lu.steps"), one_core, recorded=680),
        ),
        "cylinder": Work(
            "`Cylinder-v0` on one core",
            "steps/s",
            (
                Goal(cylinder, (Side("NGSolve", Call("channel_fem.steps"), one_core),), 300),
                Goal(cylinder, (Side("lbmpy", Call("channel_lbm.steps"), one_core),), 2),
            ),
        ),
        "pir": versus(
            "Training the encoder",
            "steps/s",
            Side("wakegym", Call("ours.benchmark", ("pirenc", "TrainingStep$"))),
            3,
            Side("JAX", Call("pir_jax.steps"), xla, recorded=136),
        ),
        "csv": Work(
            "A CSV file of 196 MB to frames",
            "s",
            (
                Goal(importer, (Side("pandas, read_csv and pivot", Call("table.pivot")),), 1),
                Goal(
                    importer,
                    (Side("pandas, read_csv and factorize", Call("table.scatter")),),
                    variant="against a scatter in NumPy, which checks nothing",
                ),
            ),
            rounds=5,
        ),
        "flow": Work(
            "The wake at Re 100, as accurate a field",
            "s",
            (
                Goal(solver, lbmpy("finest", recorded=10), 1),
                Goal(solver, lbmpy("fine"), variant="St, Cd and Cl alone, within a quarter of their tolerances"),
                Goal(solver, lbmpy("coarse"), variant="the same, within their tolerances"),
            ),
        ),
    }
