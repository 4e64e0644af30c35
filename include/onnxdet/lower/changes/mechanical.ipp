// The changes that need no adapter: the two signatures tell all.
#pragma once

#include "onnxdet/lower/changes.hpp"

namespace onnxdet::inline v1::detail {
namespace mechanical {

inline constexpr Change changes[] = {
    // Only element types were added, or the wording changed.
    {9, "Cast Flatten Gemm Greater Less MatMul PRelu"},
    {11, "AveragePool Conv ConvTranspose Loop LpPool MaxPool MaxUnpool NonMaxSuppression"},
    {12, "MaxPool ReduceMax ReduceMin"},
    {13,
     "Abs Add ArgMax ArgMin Cast Ceil Clip Concat Constant DepthToSpace Div Dropout Equal Exp Expand Flatten Floor "
     "Gather GatherElements GatherND Gemm Greater Identity If IsNaN LRN Less Log Loop MatMul Max Mean "
     "Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero Pad Pow Reciprocal ReduceL1 "
     "ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare Relu Reshape "
     "ScatterElements ScatterND Shape Sigmoid Sign Size Slice SoftmaxCrossEntropyLoss SpaceToDepth Sqrt Sub Sum "
     "Tanh Tile Transpose"},
    {14, "Add CumSum Div Identity Mul Sub"},
    {15, "BatchNormalization Pow"},
    {16, "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan Where"},
    {18, "OptionalGetElement"},
    {19, "Constant DequantizeLinear Equal Identity If Loop Reshape Scan Shape Size"},
    {20, "ConstantOfShape IsInf IsNaN"},
    {21,
     "Cast CastLike Constant ConstantOfShape Flatten Identity If Loop Pad QLinearMatMul Reshape Scan Shape Size "
     "Squeeze Transpose Unsqueeze"},
    {22,
     "Acos Acosh Asin Asinh Atan Atanh Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det Dropout Elu EyeLike "
     "GRU GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish InstanceNormalization LSTM "
     "LpNormalization MaxRoiPool MaxUnpool Mish Multinomial NegativeLogLikelihoodLoss RNN RandomNormal "
     "RandomNormalLike RandomUniform RandomUniformLike RoiAlign Round Selu Sin Sinh Softplus Softsign Tan "
     "ThresholdedRelu"},
    {23,
     "Cast CastLike Constant ConstantOfShape Flatten Identity If Loop Pad Reshape Scan Shape Size Squeeze "
     "Transpose Unsqueeze"},
    {24,
     "Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad QuantizeLinear Reshape Scan Shape "
     "Size SplitToSequence Squeeze TopK Transpose Unsqueeze"},
    {25,
     "Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad QuantizeLinear Reshape "
     "Scan Shape Size Squeeze Transpose Unsqueeze"},
    // Something optional was added, whose absence means what the operator did before.
    {8, "MaxPool"},
    {10, "AveragePool MaxPool"},
    {11, "Constant"},
    {12, "ArgMax ArgMin GatherND"},
    {16, "ScatterElements ScatterND"},
    {18, "LpPool OptionalHasElement"},
    {21, "DequantizeLinear"},
    // Attributes became inputs.
    {9, "Upsample"},
    {10, "TopK"},
    {11, "Pad"},
    {13, "Split Squeeze Unsqueeze"},
};

}  // namespace mechanical

ONNXDET_API ChangeTable mechanical_changes() { return mechanical::changes; }

}  // namespace onnxdet::inline v1::detail
