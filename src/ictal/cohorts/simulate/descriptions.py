"""Simulated seizure descriptions in Italian, with the habits that make real ones easy to overfit.

Each patient has a few usual signs, drawn with odds that depend on where the seizures start, and one clinician's
way of putting them. So one patient's seizures resemble each other even when the effect is 0.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ictal.cohorts.simulate import simulated_folder
from ictal.cohorts.tables import write_table

# The wordings of each sign, by the onset that it suggests. {o} and {a} are the side, masculine and feminine.
_SIGNS = {
    "temporal": (
        ("avverte una sensazione epigastrica ascendente", "riferisce un vuoto allo stomaco che sale"),
        ("compaiono automatismi oroalimentari", "mastica e deglutisce ripetutamente"),
        ("riferisce déjà vu", "dice di aver già vissuto la scena"),
        ("arresto dell'attività con sguardo fisso", "si ferma e resta con lo sguardo fisso"),
        ("postura distonica dell'AS {o}", "distonia della mano {a}"),
        ("riferisce paura improvvisa", "avverte paura e angoscia"),
        ("automatismi gestuali delle mani", "manipola le lenzuola con le mani"),
        ("sente un odore sgradevole", "riferisce un sapore metallico"),
    ),
    "frontal": (
        ("movimenti ipermotori del tronco e del bacino", "si agita con violenti movimenti del bacino"),
        ("pedalamento degli aaii", "scalcia con entrambe le gambe"),
        ("emette un urlo", "vocalizza ad alta voce"),
        ("postura tonica asimmetrica degli aass", "estende il braccio {o} in postura tonica"),
        ("si sveglia bruscamente dal sonno", "risveglio improvviso"),
        ("clonie dell'emivolto {o}", "clonie alla rima orale a {a}"),
    ),
    "posterior": (
        ("vede luci colorate a {a}", "riferisce fosfeni nel campo visivo {o}"),
        ("ammiccamenti rapidi delle palpebre", "sbatte rapidamente le palpebre"),
        ("nistagmo verso {a}", "scosse oculari verso {a}"),
        ("riferisce vertigine", "dice che la stanza gira"),
        ("formicolio alla mano {a}", "parestesie all'AI {o}"),
        ("vede tutto offuscato", "riferisce di non vedere"),
    ),
    "": (
        ("deviazione del capo verso {a}", "ruota capo e occhi a {a}"),
        ("rigidità della gamba {a}", "irrigidisce l'AI {o}"),
        ("non risponde alle domande", "chiamato non risponde"),
        ("risponde correttamente", "risponde ed esegue gli ordini"),
        ("arrossisce in volto", "si nota rossore al volto"),
        ("tachicardia (FC {n}0)", "il battito accelera"),
        ("si siede sul letto", "si solleva dal cuscino"),
        ("respira affannosamente", "il respiro diventa più profondo"),
        ("porta la mano al viso", "si tocca il viso"),
        ("si guarda intorno", "esplora la stanza con lo sguardo"),
    ),
}
_OPENINGS = (
    "Alle ore {n}:{n} il pz è a letto, aoo",
    "Il paziente è sdraiato, aoc (modificazione EEG su F7-T3)",
    "Crisi registrata alle {n}.{n}, mentre è in camera con un familiare",
    "Il paziente è seduto e guarda la televisione",
)
_ENDINGS = (
    "Al termine è confuso per circa {n} sec",
    "Dopo la crisi denomina gli oggetti",
    "Alla fine non ricorda l'episodio",
    "La crisi termina dopo {n} secondi e il pz si riposa",
)
_JOINTS = (", ", ", poi ", ". Quindi ", "; dopo {n} sec ", " e ")
_SIDES = {"right": (("dx", "dx"), ("destro", "destra")), "left": (("sx", "sn"), ("sinistro", "sinistra"))}
_LOBES = {"temporal": "temporale", "frontal": "frontale", "posterior": "occipitale"}
_USUAL_SIGNS = 6


def simulate_descriptions(folder: str | Path, patients: int = 122, effect: float = 1.0, seed: int = 0) -> Path:
    """Write ``cohort.csv`` (patient, text, region, lobe, side) and ``notes.csv``; return the former."""
    rng = np.random.default_rng(seed)
    onsets = rng.permutation(np.resize(["temporal", "frontal", "temporal", "posterior", "frontal"], patients))
    sides = rng.permutation(np.resize(["right", "left"], patients))
    rows, notes = [], []
    for number, (onset, side) in enumerate(zip(onsets.tolist(), sides.tolist(), strict=True)):
        patient, signs = f"p{number + 1:03d}", _usual_signs(rng, onset, side, effect)
        labels = ("temporal", None) if onset == "temporal" else ("extratemporal", onset)
        habit = int(rng.integers(len(_OPENINGS)))
        for seizure in range(min(rng.geometric(1 / 4.6), 17)):
            again = seizure > 0 and rng.random() < 0.03
            text = "Crisi simile alle precedenti." if again else _description(rng, signs, habit)
            rows.append((patient, text, *labels, side))
        history = f"Esordio a {rng.integers(2, 40)} anni. Secondo i familiari: {signs[0]}, poi {signs[1]}."
        notes.append((patient, _numbered(rng, f"{history} Si conclude per epilessia del lobo {_LOBES[onset]}.")))
    folder = simulated_folder(folder)
    write_table(pd.DataFrame(rows, columns=["patient", "text", "region", "lobe", "side"]), folder / "cohort.csv")
    write_table(pd.DataFrame(notes, columns=["patient", "text"]), folder / "notes.csv")
    return folder / "cohort.csv"


def _usual_signs(rng: np.random.Generator, onset: str, side: str, effect: float) -> list[str]:
    signs = [(group, wordings) for group, members in _SIGNS.items() for wordings in members]
    odds = np.array([1 + 3.5 * effect * (group == onset) + (group == "") for group, _ in signs])
    opposite = "left" if side == "right" else "right"
    usual = []
    for index in rng.choice(len(signs), _USUAL_SIGNS, replace=False, p=odds / odds.sum()):
        shown = opposite if rng.random() < (1 + 4 * effect) / (2 + 4 * effect) else side  # mostly contralateral
        masculine, feminine = _SIDES[shown][rng.integers(2)]
        usual.append(str(rng.choice(signs[index][1])).format(o=masculine, a=feminine, n="{n}"))
    return usual


def _description(rng: np.random.Generator, usual: list[str], habit: int) -> str:
    signs = [sign for sign in usual if rng.random() < 0.75] or usual[:1]
    signs.insert(rng.integers(len(signs) + 1), str(rng.choice(_SIGNS[""][rng.integers(2, len(_SIGNS[""]))])))
    if rng.random() < 0.3:
        signs.append(f"senza {rng.choice(['automatismi', 'clonie', 'caduta'])}")
    story = signs[0][0].upper() + signs[0][1:] + "".join(rng.choice(_JOINTS) + sign for sign in signs[1:])
    opening = _OPENINGS[habit if rng.random() < 0.7 else rng.integers(len(_OPENINGS))]
    return _numbered(rng, f"{opening}. {story}. {rng.choice(_ENDINGS)}.")


def _numbered(rng: np.random.Generator, text: str) -> str:
    first, *rest = text.split("{n}")
    return first + "".join(f"{rng.integers(10, 20)}{part}" for part in rest)
