#include "core/net/layer_info.h"
