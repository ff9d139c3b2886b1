#include "core/session/validation/validation.h"

namespace lamina::validation {

const std::vector<Case>& cases() {
    static const std::vector<Case> all{
        {"lake", "A lake at rest, round islands and across nests", "", true, lakeAtRest},
        {"volume", "A closed basin with nests", "", true, closedBasin},
        {"seam", "Reflection from a nest", "", true, seamReflection},
        {"stoker", "Dam break on a wet bed (Stoker)", "", true, std::bind_front(damBreak, false)},
        {"ritter", "Dam break on a dry bed (Ritter)", "", true, std::bind_front(damBreak, true)},
        {"thacker", "Water circling in a bowl (Thacker)", "", true, bowl},
        {"airy", "Humps that disperse (Airy)", "", true, airyHumps},
        {"dispersive-seam", "Reflection where dispersion ends", "", true, dispersiveSeams},
        {"proudman", "A wave forced by air pressure (Proudman)", "", true, proudman},
        {"dingemans", "Waves over a bar, laboratory (Dingemans)", "dingemans_bar", true, submergedBar},
        {"matsuyama", "Solitons on a shelf, laboratory (Matsuyama)", "matsuyama_fission", true, solitonFission},
        {"bp1", "BP1: solitary wave on a beach, analytic", "bp1_beach_analytic", true, analyticBeach},
        {"bp4", "BP4: solitary wave on a beach, laboratory", "bp4_beach_lab", true, laboratoryBeach},
        {"bp6a", "BP6: conical island, case A", "bp6_conical_island", true, std::bind_front(conicalIsland, 'A')},
        {"bp6b", "BP6: conical island, case B", "bp6_conical_island", true, std::bind_front(conicalIsland, 'B')},
        {"bp7", "BP7: Monai valley, laboratory", "bp7_monai", true, monaiValley},
        {"bp9", "BP9: Okushiri, 1993", "bp9_okushiri", false, okushiri},
        {"tohoku", "Tohoku, 2011, across the Pacific", "tohoku2011", false, tohoku},
        {"chile", "Chile, 2010, across the Pacific", "chile2010", false, chile}};
    return all;
}

} // namespace lamina::validation
