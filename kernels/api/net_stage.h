#pragma once

namespace lamina {

struct NetStageSpec {};

class NetStage {
public:
    virtual ~NetStage() = default;
};

} // namespace lamina
