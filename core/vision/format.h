#pragma once

// How a model's outputs hold their results, for one image.

#include "core/io/image/framing.h"
#include "core/vision/findings.h"
#include "kernels/api/tensor.h"

#include <map>
#include <span>
#include <variant>

namespace lamina::vision {

using Outputs = std::span<const Tensor>;

struct OutputHint {
    std::string name;   ///< In lower case.
    bool whole = false; ///< Of an integer type.
    std::string lastOp; ///< The last operator that does more than move or convert its values.
    Shape joined;       ///< If that is Concat, the second extents of its pieces.
};

/// What a model says of its outputs, apart from their shapes.
struct ModelHints {
    std::vector<std::string> inputs;
    std::vector<OutputHint> outputs;
    std::map<std::string, std::string> notes; ///< From its metadata and `config.json`.
    std::size_t classes = 0;                  ///< How many are named.
    bool channelsLast = false;                ///< Its input's.

    /// Empty if there is none.
    [[nodiscard]] std::string_view note(const std::string& key) const;
};

struct ScoresFormat {
    enum class Values { Exclusive, IndependentLogits, IndependentProbabilities };

    std::size_t port = 0;
    Values values = Values::Exclusive;
};

/// A table in the first output, with a box and then its scores for each candidate.
struct YoloFormat {
    enum class Scores {
        PerClass,       ///< YOLOv8 and later.
        WithObjectness, ///< YOLOv5 and v7.
        Chosen,         ///< A score and a class: the model has chosen its boxes.
    };
    enum class Extra { None, Mask, Keypoints, Angle };

    bool inColumns = false; ///< A candidate is a column, not a row.
    Scores scores = Scores::PerClass;
    bool rtDetr = false; ///< Centres and sizes as fractions of the input, which need no suppression.
    Extra extra = Extra::None;
    std::int64_t extras = 0; ///< The values after the scores.
    int keypointValues = 3;
    std::size_t prototypes = 0; ///< The output that a mask's coefficients weigh.
};

struct DetrFormat {
    std::size_t logits = 0;
    std::size_t boxes = 0;
    bool sigmoid = false; ///< Otherwise a softmax, whose last class is "no object".
    int mostBoxes = 0;
    bool ignoresPadding = false; ///< It is told where the image lies, and its fractions are of that.
};

/// An output for the boxes, one for their scores, and so on.
struct ListFormat {
    /// A model that is told the image's size, or its scale, converts its boxes itself.
    enum class Pixels { OfInput, OfInputAtImageSize, OfImage };

    std::size_t boxes = 0;
    std::size_t classes = 0;
    std::optional<std::size_t> scores; ///< Or else the boxes' fifth value.
    std::optional<std::size_t> count;
    std::optional<std::size_t> masks;
    std::optional<std::size_t> keypoints;
    bool yFirst = false;
    bool countsFromOne = false;
    Pixels pixels = Pixels::OfInput;
};

/// The first output is laid out like the input.
struct MapFormat {
    enum class Values { Scores, Indices, Probability, Unstated, Depth };

    Values values = Values::Scores;
    bool channelsLast = false;
    DepthScale scale = DepthScale::Unknown;
};

struct EmbeddingFormat {
    enum class Pooling { None, FirstToken, MeanOfTokens, MeanOfPlanes };

    std::size_t port = 0;
    Pooling pooling = Pooling::None;
};

struct OutputFormat {
    Task task = Task::Raw;
    std::variant<std::monostate, ScoresFormat, YoloFormat, DetrFormat, ListFormat, MapFormat, EmbeddingFormat> layout;

    template <class Layout> [[nodiscard]] const Layout* as() const { return std::get_if<Layout>(&layout); }
};

/// Raw where nothing else is likely. The framing is all zero for an input that is no image.
OutputFormat inferFormat(const ModelHints& hints, Outputs outputs, const Framing& framing);

/// Nothing if the outputs cannot be read as that.
std::optional<OutputFormat> formatFor(Task task, const ModelHints& hints, Outputs outputs, const Framing& framing);

/// Nothing unless they are a detector's. It needs less evidence if boxes were `asked` for.
std::optional<OutputFormat> detectorFormat(const ModelHints& hints, Outputs outputs, const Framing& framing,
                                           bool asked);

/// The number of classes if a tensor of this shape is a list of scores for each item (1×10, 8×1000×1×1), or else 0.
std::size_t scoresPerRow(const Shape& shape);

bool hasAny(std::string_view text, std::initializer_list<std::string_view> words);
bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words);
bool areWhole(std::span<const float> values);

} // namespace lamina::vision
