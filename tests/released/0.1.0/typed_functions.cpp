// The name, parameters, options and results of every typed function. This is compiled and never run.
#include <concepts>
#include <onnxdet/converter.hpp>

using namespace onnxdet;

template <class Wanted>
void is(const std::same_as<Wanted> auto& result);

template <class T>
void same(const T& bound, const T& member);

// Inline and unused, so no code is made for it.
inline void call_each(GraphBuilder& g, Value x, const Tensor& tensor, const SparseTensor& sparse,
                      const Subgraph& graph) {
  is<Value>(op::Abs(x));
  is<Value>(op::Acos(x));
  is<Value>(op::Acosh(x));
  is<Values>(
      op::Adagrad(x, x, {x, x}, op::AdagradOptions{.decay_factor = 0.5, .epsilon = 0.5, .norm_coefficient = 0.5}));
  is<Values>(
      op::Adam(x, x, {x, x},
               op::AdamOptions{
                   .alpha = 0.5, .beta = 0.5, .epsilon = 0.5, .norm_coefficient = 0.5, .norm_coefficient_post = 0.5}));
  is<Value>(op::Add(x, x));
  is<Value>(op::AffineGrid(x, x, op::AffineGridOptions{.align_corners = true}));
  is<Value>(op::And(x, x));
  is<Value>(op::ArgMax(x, op::ArgMaxOptions{.axis = 1, .keepdims = true, .select_last_index = true}));
  is<Value>(op::ArgMin(x, op::ArgMinOptions{.axis = 1, .keepdims = true, .select_last_index = true}));
  is<Value>(op::ArrayFeatureExtractor(x, x));
  is<Value>(op::Asin(x));
  is<Value>(op::Asinh(x));
  is<Value>(op::Atan(x));
  is<Value>(op::Atanh(x));
  {
    const op::AttentionResult r = op::Attention(x, x, x,
                                                op::AttentionOptions{.attn_mask = x,
                                                                     .is_causal = true,
                                                                     .kv_num_heads = 1,
                                                                     .nonpad_kv_seqlen = x,
                                                                     .past_key = x,
                                                                     .past_value = x,
                                                                     .q_num_heads = 1,
                                                                     .qk_matmul_output_mode = 1,
                                                                     .scale = 0.5,
                                                                     .softcap = 0.5,
                                                                     .softmax_precision = DataType::Float});
    const auto& [r0, r1, r2, r3] = r;
    same(r0, r.y);
    same(r1, r.present_key);
    same(r2, r.present_value);
    same(r3, r.qk_matmul_output);
    is<Value>(Value(r));
  }
  is<Value>(op::AveragePool(x, {1},
                            op::AveragePoolOptions{.auto_pad = "a",
                                                   .ceil_mode = true,
                                                   .count_include_pad = true,
                                                   .dilations = {1},
                                                   .pads = {1},
                                                   .strides = {1}}));
  {
    const op::BatchNormalizationResult r = op::BatchNormalization(
        x, x, x, x, x, op::BatchNormalizationOptions{.epsilon = 0.5, .momentum = 0.5, .training_mode = true});
    const auto& [r0, r1, r2] = r;
    same(r0, r.y);
    same(r1, r.running_mean);
    same(r2, r.running_var);
    is<Value>(Value(r));
  }
  is<Value>(op::Bernoulli(x, op::BernoulliOptions{.dtype = DataType::Float, .seed = 0.5}));
  is<Value>(op::Binarizer(x, op::BinarizerOptions{.threshold = 0.5}));
  is<Value>(op::BitCast(x, DataType::Float));
  is<Value>(op::BitShift(x, x, "a"));
  is<Value>(op::BitwiseAnd(x, x));
  is<Value>(op::BitwiseNot(x));
  is<Value>(op::BitwiseOr(x, x));
  is<Value>(op::BitwiseXor(x, x));
  is<Value>(op::BlackmanWindow(x, op::BlackmanWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::BlackmanWindow(g, x, op::BlackmanWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::Cast(x, DataType::Float, op::CastOptions{.round_mode = "a", .saturate = true}));
  is<Value>(op::CastLike(x, x, op::CastLikeOptions{.round_mode = "a", .saturate = true}));
  is<Value>(op::CastMap(x, op::CastMapOptions{.cast_to = "a", .map_form = "a", .max_map = 1}));
  is<Value>(op::CategoryMapper(
      x,
      op::CategoryMapperOptions{.cats_int64s = {1}, .cats_strings = {"a"}, .default_int64 = 1, .default_string = "a"}));
  {
    const op::CausalConvWithStateResult r =
        op::CausalConvWithState(x, x, op::CausalConvWithStateOptions{.activation = "a", .bias = x, .past_state = x});
    const auto& [r0, r1] = r;
    same(r0, r.output);
    same(r1, r.present_state);
  }
  is<Value>(op::Ceil(x));
  is<Value>(op::Celu(x, op::CeluOptions{.alpha = 0.5}));
  is<Value>(op::CenterCropPad(x, x, op::CenterCropPadOptions{.axes = {1}}));
  is<Value>(op::Clip(x, op::ClipOptions{.max = x, .min = x}));
  is<Value>(op::Col2Im(x, x, x, op::Col2ImOptions{.dilations = {1}, .pads = {1}, .strides = {1}}));
  is<Value>(op::Compress(x, x, op::CompressOptions{.axis = 1}));
  is<Value>(op::Concat({x, x}, 1));
  is<Value>(op::ConcatFromSequence(x, 1, op::ConcatFromSequenceOptions{.new_axis = true}));
  is<Value>(op::Constant(g, op::ConstantOptions{.sparse_value = sparse,
                                                .value = tensor,
                                                .value_float = 0.5,
                                                .value_floats = {0.5},
                                                .value_int = 1,
                                                .value_ints = {1},
                                                .value_string = "a",
                                                .value_strings = {"a"}}));
  is<Value>(op::ConstantOfShape(x, op::ConstantOfShapeOptions{.value = tensor}));
  is<Value>(op::ConstantOfShape(g, x, op::ConstantOfShapeOptions{.value = tensor}));
  is<Value>(op::Conv(
      x, x,
      op::ConvOptions{
          .auto_pad = "a", .b = x, .dilations = {1}, .group = 1, .kernel_shape = {1}, .pads = {1}, .strides = {1}}));
  is<Value>(op::ConvInteger(x, x,
                            op::ConvIntegerOptions{.auto_pad = "a",
                                                   .dilations = {1},
                                                   .group = 1,
                                                   .kernel_shape = {1},
                                                   .pads = {1},
                                                   .strides = {1},
                                                   .w_zero_point = x,
                                                   .x_zero_point = x}));
  is<Value>(op::ConvTranspose(x, x,
                              op::ConvTransposeOptions{.auto_pad = "a",
                                                       .b = x,
                                                       .dilations = {1},
                                                       .group = 1,
                                                       .kernel_shape = {1},
                                                       .output_padding = {1},
                                                       .output_shape = {1},
                                                       .pads = {1},
                                                       .strides = {1}}));
  is<Value>(op::Cos(x));
  is<Value>(op::Cosh(x));
  is<Value>(op::CumProd(x, x, op::CumProdOptions{.exclusive = true, .reverse = true}));
  is<Value>(op::CumSum(x, x, op::CumSumOptions{.exclusive = true, .reverse = true}));
  is<Value>(op::DFT(x, op::DFTOptions{.axis = x, .dft_length = x, .inverse = true, .onesided = true}));
  is<Value>(op::DeformConv(x, x, x,
                           op::DeformConvOptions{.b = x,
                                                 .dilations = {1},
                                                 .group = 1,
                                                 .kernel_shape = {1},
                                                 .mask = x,
                                                 .offset_group = 1,
                                                 .pads = {1},
                                                 .strides = {1}}));
  is<Value>(op::DepthToSpace(x, 1, op::DepthToSpaceOptions{.mode = "a"}));
  is<Value>(op::DequantizeLinear(
      x, x,
      op::DequantizeLinearOptions{.axis = 1, .block_size = 1, .output_dtype = DataType::Float, .x_zero_point = x}));
  is<Value>(op::Det(x));
  is<Value>(op::DictVectorizer(x, op::DictVectorizerOptions{.int64_vocabulary = {1}, .string_vocabulary = {"a"}}));
  is<Value>(op::Div(x, x));
  {
    const op::DropoutResult r = op::Dropout(x, op::DropoutOptions{.ratio = x, .seed = 1, .training_mode = x});
    const auto& [r0, r1] = r;
    same(r0, r.output);
    same(r1, r.mask);
    is<Value>(Value(r));
  }
  {
    const op::DynamicQuantizeLinearResult r = op::DynamicQuantizeLinear(x);
    const auto& [r0, r1, r2] = r;
    same(r0, r.y);
    same(r1, r.y_scale);
    same(r2, r.y_zero_point);
  }
  is<Value>(op::Einsum({x, x}, "a"));
  is<Value>(op::Elu(x, op::EluOptions{.alpha = 0.5}));
  is<Value>(op::Equal(x, x));
  is<Value>(op::Erf(x));
  is<Value>(op::Exp(x));
  is<Value>(op::Expand(x, x));
  is<Value>(op::Expand(g, x, x));
  is<Value>(op::EyeLike(x, op::EyeLikeOptions{.dtype = DataType::Float, .k = 1}));
  is<Value>(op::FeatureVectorizer({x, x}, op::FeatureVectorizerOptions{.inputdimensions = {1}}));
  is<Value>(op::Flatten(x, op::FlattenOptions{.axis = 1}));
  is<Value>(op::FlexAttention(
      x, x, x,
      op::FlexAttentionOptions{
          .prob_mod = graph, .scale = 0.5, .score_mod = graph, .softmax_precision = DataType::Float}));
  is<Value>(op::Floor(x));
  {
    const op::GRUResult r = op::GRU(x, x, x,
                                    op::GRUOptions{.activation_alpha = {0.5},
                                                   .activation_beta = {0.5},
                                                   .activations = {"a"},
                                                   .b = x,
                                                   .clip = 0.5,
                                                   .direction = "a",
                                                   .hidden_size = 1,
                                                   .initial_h = x,
                                                   .layout = 1,
                                                   .linear_before_reset = true,
                                                   .sequence_lens = x});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.y_h);
  }
  is<Value>(op::Gather(x, x, op::GatherOptions{.axis = 1}));
  is<Value>(op::GatherElements(x, x, op::GatherElementsOptions{.axis = 1}));
  is<Value>(op::GatherND(x, x, op::GatherNDOptions{.batch_dims = 1}));
  is<Value>(op::Gelu(x, op::GeluOptions{.approximate = "a"}));
  is<Value>(op::Gemm(x, x, op::GemmOptions{.alpha = 0.5, .beta = 0.5, .c = x, .transa = true, .transb = true}));
  is<Value>(op::GlobalAveragePool(x));
  is<Value>(op::GlobalLpPool(x, op::GlobalLpPoolOptions{.p = 1}));
  is<Value>(op::GlobalMaxPool(x));
  is<Values>(op::Gradient({x, x}, {"a"}, "a", op::GradientOptions{.zs = {"a"}}));
  is<Value>(op::Greater(x, x));
  is<Value>(op::GreaterOrEqual(x, x));
  is<Value>(op::GridSample(x, x, op::GridSampleOptions{.align_corners = true, .mode = "a", .padding_mode = "a"}));
  is<Value>(
      op::GroupNormalization(x, x, x, 1, op::GroupNormalizationOptions{.epsilon = 0.5, .stash_type = DataType::Float}));
  is<Value>(op::HammingWindow(x, op::HammingWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::HammingWindow(g, x, op::HammingWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::HannWindow(x, op::HannWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::HannWindow(g, x, op::HannWindowOptions{.output_datatype = DataType::Float, .periodic = true}));
  is<Value>(op::HardSigmoid(x, op::HardSigmoidOptions{.alpha = 0.5, .beta = 0.5}));
  is<Value>(op::HardSwish(x));
  is<Value>(op::Hardmax(x, op::HardmaxOptions{.axis = 1}));
  is<Value>(op::Identity(x));
  is<Value>(op::ImageDecoder(x, op::ImageDecoderOptions{.pixel_format = "a"}));
  is<Value>(op::Imputer(x, op::ImputerOptions{.imputed_value_floats = {0.5},
                                              .imputed_value_int64s = {1},
                                              .replaced_value_float = 0.5,
                                              .replaced_value_int64 = 1}));
  is<Value>(op::InstanceNormalization(x, x, x, op::InstanceNormalizationOptions{.epsilon = 0.5}));
  is<Value>(op::IsInf(x, op::IsInfOptions{.detect_negative = true, .detect_positive = true}));
  is<Value>(op::IsNaN(x));
  is<Value>(op::LRN(x, 1, op::LRNOptions{.alpha = 0.5, .beta = 0.5, .bias = 0.5}));
  {
    const op::LSTMResult r = op::LSTM(x, x, x,
                                      op::LSTMOptions{.activation_alpha = {0.5},
                                                      .activation_beta = {0.5},
                                                      .activations = {"a"},
                                                      .b = x,
                                                      .clip = 0.5,
                                                      .direction = "a",
                                                      .hidden_size = 1,
                                                      .initial_c = x,
                                                      .initial_h = x,
                                                      .input_forget = true,
                                                      .layout = 1,
                                                      .p = x,
                                                      .sequence_lens = x});
    const auto& [r0, r1, r2] = r;
    same(r0, r.y);
    same(r1, r.y_h);
    same(r2, r.y_c);
  }
  is<Value>(op::LabelEncoder(x, op::LabelEncoderOptions{.default_float = 0.5,
                                                        .default_int64 = 1,
                                                        .default_string = "a",
                                                        .default_tensor = tensor,
                                                        .keys_floats = {0.5},
                                                        .keys_int64s = {1},
                                                        .keys_strings = {"a"},
                                                        .keys_tensor = tensor,
                                                        .values_floats = {0.5},
                                                        .values_int64s = {1},
                                                        .values_strings = {"a"},
                                                        .values_tensor = tensor}));
  {
    const op::LayerNormalizationResult r = op::LayerNormalization(
        x, x, op::LayerNormalizationOptions{.axis = 1, .b = x, .epsilon = 0.5, .stash_type = DataType::Float});
    const auto& [r0, r1, r2] = r;
    same(r0, r.y);
    same(r1, r.mean);
    same(r2, r.invstddev);
    is<Value>(Value(r));
  }
  is<Value>(op::LeakyRelu(x, op::LeakyReluOptions{.alpha = 0.5}));
  is<Value>(op::Less(x, x));
  is<Value>(op::LessOrEqual(x, x));
  {
    const op::LinearAttentionResult r = op::LinearAttention(
        x, x, x, 1, 1,
        op::LinearAttentionOptions{
            .beta = x, .chunk_size = 1, .decay = x, .past_state = x, .scale = 0.5, .update_rule = "a"});
    const auto& [r0, r1] = r;
    same(r0, r.output);
    same(r1, r.present_state);
  }
  {
    const op::LinearClassifierResult r = op::LinearClassifier(x, {0.5},
                                                              op::LinearClassifierOptions{.classlabels_ints = {1},
                                                                                          .classlabels_strings = {"a"},
                                                                                          .intercepts = {0.5},
                                                                                          .multi_class = true,
                                                                                          .post_transform = "a"});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.z);
  }
  is<Value>(op::LinearRegressor(
      x, op::LinearRegressorOptions{.coefficients = {0.5}, .intercepts = {0.5}, .post_transform = "a", .targets = 1}));
  is<Value>(op::Log(x));
  is<Value>(op::LogSoftmax(x, op::LogSoftmaxOptions{.axis = 1}));
  is<Value>(op::LpNormalization(x, op::LpNormalizationOptions{.axis = 1, .p = 1}));
  is<Value>(op::LpPool(
      x, {1},
      op::LpPoolOptions{.auto_pad = "a", .ceil_mode = true, .dilations = {1}, .p = 1, .pads = {1}, .strides = {1}}));
  is<Value>(op::MatMul(x, x));
  is<Value>(op::MatMulInteger(x, x, op::MatMulIntegerOptions{.a_zero_point = x, .b_zero_point = x}));
  is<Value>(op::Max({x, x}));
  {
    const op::MaxPoolResult r = op::MaxPool(
        x, {1},
        op::MaxPoolOptions{
            .auto_pad = "a", .ceil_mode = true, .dilations = {1}, .pads = {1}, .storage_order = 1, .strides = {1}});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.indices);
    is<Value>(Value(r));
  }
  is<Value>(op::MaxRoiPool(x, x, {1}, op::MaxRoiPoolOptions{.spatial_scale = 0.5}));
  is<Value>(op::MaxUnpool(x, x, {1}, op::MaxUnpoolOptions{.output_shape = x, .pads = {1}, .strides = {1}}));
  is<Value>(op::Mean({x, x}));
  is<Value>(op::MeanVarianceNormalization(x, op::MeanVarianceNormalizationOptions{.axes = {1}}));
  is<Value>(op::MelWeightMatrix(x, x, x, x, x, op::MelWeightMatrixOptions{.output_datatype = DataType::Float}));
  is<Value>(op::MelWeightMatrix(g, x, x, x, x, x, op::MelWeightMatrixOptions{.output_datatype = DataType::Float}));
  is<Value>(op::Min({x, x}));
  is<Value>(op::Mish(x));
  is<Value>(op::Mod(x, x, op::ModOptions{.fmod = true}));
  is<Values>(op::Momentum(x, x, {x, x}, 0.5, 0.5, "a", 0.5));
  is<Value>(op::Mul(x, x));
  is<Value>(op::Multinomial(x, op::MultinomialOptions{.dtype = DataType::Float, .sample_size = 1, .seed = 0.5}));
  is<Value>(op::Neg(x));
  is<Value>(op::NegativeLogLikelihoodLoss(
      x, x, op::NegativeLogLikelihoodLossOptions{.ignore_index = 1, .reduction = "a", .weight = x}));
  is<Value>(op::NonMaxSuppression(
      x, x,
      op::NonMaxSuppressionOptions{
          .center_point_box = true, .iou_threshold = x, .max_output_boxes_per_class = x, .score_threshold = x}));
  is<Value>(op::NonZero(x));
  is<Value>(op::Normalizer(x, op::NormalizerOptions{.norm = "a"}));
  is<Value>(op::Not(x));
  is<Value>(op::OneHot(x, x, x, op::OneHotOptions{.axis = 1}));
  is<Value>(op::OneHotEncoder(x, op::OneHotEncoderOptions{.cats_int64s = {1}, .cats_strings = {"a"}, .zeros = true}));
  is<Value>(op::Optional(g, op::OptionalOptions{.input = x, .type = x.type()}));
  is<Value>(op::OptionalGetElement(x));
  is<Value>(op::OptionalHasElement(g, op::OptionalHasElementOptions{.input = x}));
  is<Value>(op::Or(x, x));
  is<Value>(op::PRelu(x, x));
  is<Value>(op::Pad(x, x, op::PadOptions{.axes = x, .constant_value = x, .mode = "a"}));
  is<Value>(op::Pow(x, x));
  is<Value>(op::QLinearConv(
      x, x, x, x, x, x, x, x,
      op::QLinearConvOptions{
          .auto_pad = "a", .b = x, .dilations = {1}, .group = 1, .kernel_shape = {1}, .pads = {1}, .strides = {1}}));
  is<Value>(op::QLinearMatMul(x, x, x, x, x, x, x, x));
  is<Value>(op::QuantizeLinear(x, x,
                               op::QuantizeLinearOptions{.axis = 1,
                                                         .block_size = 1,
                                                         .output_dtype = DataType::Float,
                                                         .precision = DataType::Float,
                                                         .saturate = true,
                                                         .y_zero_point = x}));
  is<Value>(op::RMSNormalization(
      x, x, op::RMSNormalizationOptions{.axis = 1, .epsilon = 0.5, .stash_type = DataType::Float}));
  {
    const op::RNNResult r = op::RNN(x, x, x,
                                    op::RNNOptions{.activation_alpha = {0.5},
                                                   .activation_beta = {0.5},
                                                   .activations = {"a"},
                                                   .b = x,
                                                   .clip = 0.5,
                                                   .direction = "a",
                                                   .hidden_size = 1,
                                                   .initial_h = x,
                                                   .layout = 1,
                                                   .sequence_lens = x});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.y_h);
  }
  is<Value>(op::RandomNormal(
      g, {1}, op::RandomNormalOptions{.dtype = DataType::Float, .mean = 0.5, .scale = 0.5, .seed = 0.5}));
  is<Value>(op::RandomNormalLike(
      x, op::RandomNormalLikeOptions{.dtype = DataType::Float, .mean = 0.5, .scale = 0.5, .seed = 0.5}));
  is<Value>(op::RandomUniform(
      g, {1}, op::RandomUniformOptions{.dtype = DataType::Float, .high = 0.5, .low = 0.5, .seed = 0.5}));
  is<Value>(op::RandomUniformLike(
      x, op::RandomUniformLikeOptions{.dtype = DataType::Float, .high = 0.5, .low = 0.5, .seed = 0.5}));
  is<Value>(op::Range(x, x, x, op::RangeOptions{.stash_type = DataType::Float}));
  is<Value>(op::Range(g, x, x, x, op::RangeOptions{.stash_type = DataType::Float}));
  is<Value>(op::Reciprocal(x));
  is<Value>(op::ReduceL1(x, op::ReduceL1Options{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceL2(x, op::ReduceL2Options{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceLogSum(x, op::ReduceLogSumOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(
      op::ReduceLogSumExp(x, op::ReduceLogSumExpOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceMax(x, op::ReduceMaxOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceMean(x, op::ReduceMeanOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceMin(x, op::ReduceMinOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceProd(x, op::ReduceProdOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::ReduceSum(x, op::ReduceSumOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(
      op::ReduceSumSquare(x, op::ReduceSumSquareOptions{.axes = x, .keepdims = true, .noop_with_empty_axes = true}));
  is<Value>(op::RegexFullMatch(x, op::RegexFullMatchOptions{.pattern = "a"}));
  is<Value>(op::Relu(x));
  is<Value>(op::Reshape(x, x, op::ReshapeOptions{.allowzero = true}));
  is<Value>(op::Resize(x, op::ResizeOptions{.antialias = true,
                                            .axes = {1},
                                            .coordinate_transformation_mode = "a",
                                            .cubic_coeff_a = 0.5,
                                            .exclude_outside = true,
                                            .extrapolation_value = 0.5,
                                            .keep_aspect_ratio_policy = "a",
                                            .mode = "a",
                                            .nearest_mode = "a",
                                            .roi = x,
                                            .scales = x,
                                            .sizes = x}));
  is<Value>(op::ReverseSequence(x, x, op::ReverseSequenceOptions{.batch_axis = 1, .time_axis = 1}));
  is<Value>(op::RoiAlign(x, x, x,
                         op::RoiAlignOptions{.coordinate_transformation_mode = "a",
                                             .mode = "a",
                                             .output_height = 1,
                                             .output_width = 1,
                                             .sampling_ratio = 1,
                                             .spatial_scale = 0.5}));
  is<Value>(op::RotaryEmbedding(
      x, x, x,
      op::RotaryEmbeddingOptions{.interleaved = true, .num_heads = 1, .position_ids = x, .rotary_embedding_dim = 1}));
  is<Value>(op::Round(x));
  is<Value>(op::STFT(x, x, op::STFTOptions{.frame_length = x, .onesided = true, .window = x}));
  {
    const op::SVMClassifierResult r = op::SVMClassifier(x, op::SVMClassifierOptions{.classlabels_ints = {1},
                                                                                    .classlabels_strings = {"a"},
                                                                                    .coefficients = {0.5},
                                                                                    .kernel_params = {0.5},
                                                                                    .kernel_type = "a",
                                                                                    .post_transform = "a",
                                                                                    .prob_a = {0.5},
                                                                                    .prob_b = {0.5},
                                                                                    .rho = {0.5},
                                                                                    .support_vectors = {0.5},
                                                                                    .vectors_per_class = {1}});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.z);
  }
  is<Value>(op::SVMRegressor(x, op::SVMRegressorOptions{.coefficients = {0.5},
                                                        .kernel_params = {0.5},
                                                        .kernel_type = "a",
                                                        .n_supports = 1,
                                                        .one_class = true,
                                                        .post_transform = "a",
                                                        .rho = {0.5},
                                                        .support_vectors = {0.5}}));
  is<Value>(op::Scaler(x, op::ScalerOptions{.offset = {0.5}, .scale = {0.5}}));
  is<Value>(op::Scatter(x, x, x, op::ScatterOptions{.axis = 1}));
  is<Value>(op::ScatterElements(x, x, x, op::ScatterElementsOptions{.axis = 1, .reduction = "a"}));
  is<Value>(op::ScatterND(x, x, x, op::ScatterNDOptions{.reduction = "a"}));
  is<Value>(op::Selu(x, op::SeluOptions{.alpha = 0.5, .gamma = 0.5}));
  is<Value>(op::SequenceAt(x, x));
  is<Value>(op::SequenceConstruct({x, x}));
  is<Value>(op::SequenceEmpty(g, op::SequenceEmptyOptions{.dtype = DataType::Float}));
  is<Value>(op::SequenceErase(x, op::SequenceEraseOptions{.position = x}));
  is<Value>(op::SequenceInsert(x, x, op::SequenceInsertOptions{.position = x}));
  is<Value>(op::SequenceLength(x));
  is<Value>(op::Shape(x, op::ShapeOptions{.end = 1, .start = 1}));
  is<Value>(op::Shrink(x, op::ShrinkOptions{.bias = 0.5, .lambd = 0.5}));
  is<Value>(op::Sigmoid(x));
  is<Value>(op::Sign(x));
  is<Value>(op::Sin(x));
  is<Value>(op::Sinh(x));
  is<Value>(op::Size(x));
  is<Value>(op::Slice(x, x, x, op::SliceOptions{.axes = x, .steps = x}));
  is<Value>(op::Softmax(x, op::SoftmaxOptions{.axis = 1}));
  {
    const op::SoftmaxCrossEntropyLossResult r = op::SoftmaxCrossEntropyLoss(
        x, x, op::SoftmaxCrossEntropyLossOptions{.ignore_index = 1, .reduction = "a", .weights = x});
    const auto& [r0, r1] = r;
    same(r0, r.output);
    same(r1, r.log_prob);
    is<Value>(Value(r));
  }
  is<Value>(op::Softplus(x));
  is<Value>(op::Softsign(x));
  is<Value>(op::SpaceToDepth(x, 1));
  is<Values>(op::Split(x, op::SplitOptions{.axis = 1, .num_outputs = 1, .split = x}));
  is<Value>(op::SplitToSequence(x, op::SplitToSequenceOptions{.axis = 1, .keepdims = true, .split = x}));
  is<Value>(op::Sqrt(x));
  is<Value>(op::Squeeze(x, op::SqueezeOptions{.axes = x}));
  is<Value>(op::StringConcat(x, x));
  is<Value>(op::StringNormalizer(
      x, op::StringNormalizerOptions{
             .case_change_action = "a", .is_case_sensitive = true, .locale = "a", .stopwords = {"a"}}));
  {
    const op::StringSplitResult r = op::StringSplit(x, op::StringSplitOptions{.delimiter = "a", .maxsplit = 1});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.z);
  }
  is<Value>(op::Sub(x, x));
  is<Value>(op::Sum({x, x}));
  is<Value>(op::Swish(x, op::SwishOptions{.alpha = 0.5}));
  is<Value>(op::Tan(x));
  is<Value>(op::Tanh(x));
  is<Value>(op::TensorScatter(x, x, op::TensorScatterOptions{.axis = 1, .mode = "a", .write_indices = x}));
  is<Value>(
      op::TfIdfVectorizer(x, 1, 1, 1, "a", {1}, {1},
                          op::TfIdfVectorizerOptions{.pool_int64s = {1}, .pool_strings = {"a"}, .weights = {0.5}}));
  is<Value>(op::ThresholdedRelu(x, op::ThresholdedReluOptions{.alpha = 0.5}));
  is<Value>(op::Tile(x, x));
  {
    const op::TopKResult r = op::TopK(x, x, op::TopKOptions{.axis = 1, .largest = true, .sorted = true});
    const auto& [r0, r1] = r;
    same(r0, r.values);
    same(r1, r.indices);
  }
  is<Value>(op::Transpose(x, op::TransposeOptions{.perm = {1}}));
  is<Value>(op::TreeEnsemble(x, {1}, tensor, {1}, {1}, {1}, tensor, tensor, {1}, {1}, {1},
                             op::TreeEnsembleOptions{.aggregate_function = 1,
                                                     .membership_values = tensor,
                                                     .n_targets = 1,
                                                     .nodes_hitrates = tensor,
                                                     .nodes_missing_value_tracks_true = {1},
                                                     .post_transform = 1}));
  {
    const op::TreeEnsembleClassifierResult r =
        op::TreeEnsembleClassifier(x, op::TreeEnsembleClassifierOptions{.base_values = {0.5},
                                                                        .base_values_as_tensor = tensor,
                                                                        .class_ids = {1},
                                                                        .class_nodeids = {1},
                                                                        .class_treeids = {1},
                                                                        .class_weights = {0.5},
                                                                        .class_weights_as_tensor = tensor,
                                                                        .classlabels_int64s = {1},
                                                                        .classlabels_strings = {"a"},
                                                                        .nodes_falsenodeids = {1},
                                                                        .nodes_featureids = {1},
                                                                        .nodes_hitrates = {0.5},
                                                                        .nodes_hitrates_as_tensor = tensor,
                                                                        .nodes_missing_value_tracks_true = {1},
                                                                        .nodes_modes = {"a"},
                                                                        .nodes_nodeids = {1},
                                                                        .nodes_treeids = {1},
                                                                        .nodes_truenodeids = {1},
                                                                        .nodes_values = {0.5},
                                                                        .nodes_values_as_tensor = tensor,
                                                                        .post_transform = "a"});
    const auto& [r0, r1] = r;
    same(r0, r.y);
    same(r1, r.z);
  }
  is<Value>(op::TreeEnsembleRegressor(x, op::TreeEnsembleRegressorOptions{.aggregate_function = "a",
                                                                          .base_values = {0.5},
                                                                          .base_values_as_tensor = tensor,
                                                                          .n_targets = 1,
                                                                          .nodes_falsenodeids = {1},
                                                                          .nodes_featureids = {1},
                                                                          .nodes_hitrates = {0.5},
                                                                          .nodes_hitrates_as_tensor = tensor,
                                                                          .nodes_missing_value_tracks_true = {1},
                                                                          .nodes_modes = {"a"},
                                                                          .nodes_nodeids = {1},
                                                                          .nodes_treeids = {1},
                                                                          .nodes_truenodeids = {1},
                                                                          .nodes_values = {0.5},
                                                                          .nodes_values_as_tensor = tensor,
                                                                          .post_transform = "a",
                                                                          .target_ids = {1},
                                                                          .target_nodeids = {1},
                                                                          .target_treeids = {1},
                                                                          .target_weights = {0.5},
                                                                          .target_weights_as_tensor = tensor}));
  is<Value>(op::Trilu(x, op::TriluOptions{.k = x, .upper = true}));
  {
    const op::UniqueResult r = op::Unique(x, op::UniqueOptions{.axis = 1, .sorted = true});
    const auto& [r0, r1, r2, r3] = r;
    same(r0, r.y);
    same(r1, r.indices);
    same(r2, r.inverse_indices);
    same(r3, r.counts);
    is<Value>(Value(r));
  }
  is<Value>(op::Unsqueeze(x, x));
  is<Value>(op::Upsample(x, x, op::UpsampleOptions{.mode = "a"}));
  is<Value>(op::Where(x, x, x));
  is<Value>(op::Xor(x, x));
  is<Value>(op::ZipMap(x, op::ZipMapOptions{.classlabels_int64s = {1}, .classlabels_strings = {"a"}}));
}
