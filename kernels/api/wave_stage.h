#pragma once

namespace lamina {

struct WaveStageSpec {};

class WaveStage {
public:
    virtual ~WaveStage() = default;
};

} // namespace lamina
