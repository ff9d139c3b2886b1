// The whole design, for Intel's offline compiler. The host joins the same files in the same order.
// clang-format off
#include "layer_table.h"
#include "channels.cl"
#include "controller.cl"
#include "readers.cl"
#include "array.cl"
#include "finishers.cl"
#include "edges.cl"
