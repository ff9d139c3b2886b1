#include "core/wave/scenario.h"
