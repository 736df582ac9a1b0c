#include <algorithm>
#include <array>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "runtime/functions/cast.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/collections/elements.h"
#include "runtime/functions/library.h"

namespace millrace {
namespace {

// The outcomes for which a comparison holds. Keeping them as data lets one loop serve all six operators.
struct Outcomes {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool negated = false;  // "<>" is NOT "=", because it holds for NaN.

  template <typename T>
  bool Hold(const T& left, const T& right) const {
    // Without branches, which the processor could not foresee.
    const int holds = (int{left < right} & int{less}) | (int{left == right} & int{equal}) |
                      (int{left > right} & int{greater});
    return (holds != 0) != negated;
  }
};

constexpr Outcomes kWhenEqual{.equal = true};

// Runs over every row, selected or not: that cannot fail, and the compiler vectorises it.
template <typename T>
ColumnPtr CompareAllRows(KernelCall& call, Outcomes outcomes) {
  const auto result = MakeResultColumn(call.result_type, call.rows);
  const std::span<bool> holds = result->mutable_values<bool>();
  const ValueReader<T> left(call, 0);
  const ValueReader<T> right(call, 1);
  if (!call.arguments[0].constant && call.arguments[1].constant) {
    const T* values = &left[0];
    const T bound = right[0];
    for (size_t row = 0; row < holds.size(); ++row) holds[row] = outcomes.Hold(values[row], bound);
  } else {
    for (size_t row = 0; row < holds.size(); ++row) holds[row] = outcomes.Hold(left[row], right[row]);
  }
  return result;
}

ColumnPtr CompareOperands(KernelCall& call, Outcomes outcomes) {
  const Operand& first = call.arguments[0];
  const Operand& second = call.arguments[1];
  if (first.type().scale() != second.type().scale()) {
    return MapRows(
        call, [=](Decimal left, Decimal right) { return outcomes.Hold(CompareDecimals(left, right), 0); });
  }
  switch (first.type().layout()) {
    case Layout::kInt64:
      return CompareAllRows<int64_t>(call, outcomes);
    case Layout::kInt128:
      return CompareAllRows<Int128>(call, outcomes);
    case Layout::kDouble:
      return CompareAllRows<double>(call, outcomes);
    case Layout::kString:
      if (!outcomes.less && !outcomes.greater) {
        return MapRows(call, [=](const StringView& left, const StringView& right) {
          return (left == right) != outcomes.negated;
        });
      }
      return MapRows(call, [=](std::string_view left, std::string_view right) {
        return outcomes.Hold(left.compare(right), 0);
      });
    default:
      return MapRows(call, [&] {
        return outcomes.Hold(CompareElements(ElementOf(first, call.row), ElementOf(second, call.row)), 0);
      });
  }
}

// Those of `rows` where neither operand is NULL and the two are equal.
RowMask RowsEqual(const KernelCall& parent, const Operand& left, const Operand& right, const RowMask& rows) {
  const RowMask known = left.NotNull(right.NotNull(rows));
  const std::array arguments{left, right};
  const Type boolean = Type::Boolean();
  KernelCall call{arguments, known, boolean, parent.environment};
  return Operand{CompareOperands(call, kWhenEqual)}.Where(true, known);
}

// Text that meets another type is read as that type, without rounding it first.
Type TextComparedAs(const Type& text, const Type& other) {
  if (!text.is_text() || other.is_text() || other.id() == TypeId::kNull || !CanCast(text, other)) return text;
  if (IsExactNumeric(other)) return Type::Decimal(Type::kMaxDecimalPrecision, 18);
  return other.is_binary() ? Type::Bytes() : other;
}

// The type to cast `type` to, in order to compare it in `common`. Spares the casts that would change no bits.
Type ComparedAs(const Type& type, const Type& common) {
  if (type.is_integer() && common.is_integer()) return type;
  if (type.is_text() && common.is_text()) return type;
  if (type.is_nested() || type.id() != common.id() || type.layout() != common.layout()) return common;
  // A DECIMAL also keeps the digits that `common` had to give up.
  return type.scale() >= common.scale() ? type : common;
}

// The first argument is compared with each of the others.
std::optional<CallTypes> ComparisonTypes(ArgumentList arguments) {
  if (arguments.size() < 2) return std::nullopt;
  std::optional<Type> common = Type();
  for (const ArgumentInfo& argument : arguments) {
    common = CommonType(TextComparedAs(*common, argument.type), TextComparedAs(argument.type, *common));
    if (!common) return std::nullopt;
  }
  CallTypes types{{}, Type::Boolean()};
  for (const ArgumentInfo& argument : arguments)
    types.arguments.push_back(ComparedAs(argument.type, *common));
  return types;
}

// As in Flink, a FLOAT finds 0.1 in a list, though it does not equal that DECIMAL.
std::optional<CallTypes> InListTypes(ArgumentList arguments) {
  const auto fits_float = [](const ArgumentInfo& item) { return CanAssign(item.type, Type(TypeId::kFloat)); };
  if (arguments.size() > 2 && arguments[0].type.id() == TypeId::kFloat &&
      std::ranges::all_of(arguments, fits_float))
    return CallTypes{std::vector(arguments.size(), arguments[0].type), Type::Boolean()};
  return ComparisonTypes(arguments);
}

std::optional<CallTypes> PairComparisonTypes(ArgumentList arguments) {
  return arguments.size() == 2 ? ComparisonTypes(arguments) : std::nullopt;
}

// Refuses a number and text, as Flink does, since it is unclear whether '07' should equal 7.
std::optional<CallTypes> EqualityTypes(ArgumentList arguments) {
  auto types = PairComparisonTypes(arguments);
  if (types && types->arguments[0].is_numeric() &&
      arguments[0].type.is_text() != arguments[1].type.is_text()) {
    throw Invalid("cannot test {} and {} for equality; CAST one to the type of the other",
                  arguments[0].type.ToString(), arguments[1].type.ToString());
  }
  return types;
}

RowMask RowsNotDistinct(const KernelCall& call) {
  const Operand& left = call.arguments[0];
  const Operand& right = call.arguments[1];
  RowMask same = RowsEqual(call, left, right, call.rows);
  same |= call.rows - left.NotNull(call.rows) - right.NotNull(call.rows);
  return same;
}

// The kernel of IN. A long list of constants is looked up in a hash set, and the rest compared in turn.
class InList {
 public:
  explicit InList(ArgumentList arguments) {
    constexpr size_t kLongestScannedList = 6;
    const Type& type = arguments[0].type;
    const bool hashes = arguments.size() - 1 > kLongestScannedList &&
                        (type.layout() == Layout::kInt64 || type.layout() == Layout::kString);
    for (size_t i = 1; i < arguments.size(); ++i) {
      const ColumnPtr& constant = arguments[i].constant;
      if (hashes && constant && !constant->IsNull(0)) {
        constants_.push_back(constant);
        hashed_.insert(BytesOf(*constant, 0));
      } else {
        scanned_.push_back(i);
      }
    }
  }

  ColumnPtr operator()(KernelCall& call) const {
    const Operand& value = call.arguments[0];
    const RowMask present = value.NotNull(call.rows);
    RowMask found = RowMask::None(present.size());
    if (!hashed_.empty()) {
      present.ForEach([&](size_t row) {
        if (hashed_.contains(BytesOf(*value.column, value.index(row)))) found.Insert(row);
      });
    }
    RowMask known = present;
    for (const size_t i : scanned_) {
      found |= RowsEqual(call, value, call.arguments[i], present - found);
      known = call.arguments[i].NotNull(std::move(known));
    }
    known |= found;
    return MakeBooleanColumn(found, known);
  }

 private:
  static std::string_view BytesOf(const Column& column, size_t row) {
    if (column.type().layout() == Layout::kString) return column.StringAt(row);
    return {reinterpret_cast<const char*>(&column.values<int64_t>()[row]), sizeof(int64_t)};
  }

  std::vector<ColumnPtr> constants_;  // These own the bytes in hashed_.
  absl::flat_hash_set<std::string_view> hashed_;
  std::vector<size_t> scanned_;
};

// The first argument is also the result, so the kernel and not the binder casts it for the comparison.
Kernel MakeNullIfKernel(ArgumentList arguments) {
  return [compared_as = ComparisonTypes(arguments)->arguments[0]](KernelCall& call) {
    const Operand& value = call.arguments[0];
    const RowMask present = value.NotNull(call.rows);
    KernelCall cast{call.arguments, present, compared_as, call.environment};
    const Operand compared = [&] {
      try {
        return value.type() == compared_as ? value : Operand{CastKernel(cast)};
      } catch (const Error&) {
        call.row = cast.row;
        throw;
      }
    }();
    const RowMask kept = present - RowsEqual(call, compared, call.arguments[1], present);
    return MergeParts(call.result_type, kept.size(), std::array{OperandPart{value, kept}});
  };
}

std::optional<CallTypes> NullIfTypes(ArgumentList arguments) {
  const auto types = PairComparisonTypes(arguments);
  if (!types) return std::nullopt;
  return CallTypes{{arguments[0].type, types->arguments[1]}, arguments[0].type};
}

}  // namespace

void AddComparisonFunctions(FunctionRegistry& registry) {
  using enum ScalarFunction::Form;
  registry.BeginCategory("Comparison");
  const auto add = [&](std::string name, Outcomes outcomes, const FunctionDoc& doc) {
    registry.Add({.name = std::move(name),
                  .doc = doc,
                  .types = outcomes.less || outcomes.greater ? PairComparisonTypes : EqualityTypes,
                  .kernel = [outcomes](KernelCall& call) { return CompareOperands(call, outcomes); }});
  };
  add("=", kWhenEqual,
      {"value = value", "Whether two values of comparable types are equal.", "2 = 2.0", "TRUE"});
  add("<>", {.equal = true, .negated = true},
      {"value <> value", "Whether two values differ.", "'a' <> 'a '", "TRUE"});
  add("<", {.less = true}, {"value < value", "Whether the first is less.", "'B' < 'a'", "TRUE"});
  add("<=", {.less = true, .equal = true},
      {"value <= value", "Whether the first is less or equal.", "DATE '2024-03-01' <= '2024-02-29'",
       "FALSE"});
  add(">", {.greater = true}, {"value > value", "Whether the first is greater.", "1 > 0.5", "TRUE"});
  add(">=", {.equal = true, .greater = true},
      {"value >= value", "Whether the first is greater or equal.", "1 >= CAST(NULL AS INT)", "NULL"});

  registry.Add(
      {.name = "IS DISTINCT FROM",
       .doc = {"value IS DISTINCT FROM value", "Like <>, but NULL equals NULL and nothing else.",
               "1 IS DISTINCT FROM NULL", "TRUE"},
       .types = PairComparisonTypes,
       .kernel =
           [](KernelCall& call) { return MakeBooleanColumn(call.rows - RowsNotDistinct(call), call.rows); },
       .form = kSeesNulls});
  registry.Add(
      {.name = "IS NOT DISTINCT FROM",
       .doc = {"value IS NOT DISTINCT FROM value", "Like =, but NULL equals NULL and nothing else.",
               "NULL IS NOT DISTINCT FROM NULL", "TRUE"},
       .types = PairComparisonTypes,
       .kernel = [](KernelCall& call) { return MakeBooleanColumn(RowsNotDistinct(call), call.rows); },
       .form = kSeesNulls});
  registry.Add(
      {.name = "IN",
       .doc = {"value IN (value, ...)", "Whether the list has the value; NULL if only a NULL in it might be.",
               "2 IN (1, 2, 3)", "TRUE"},
       .types = InListTypes,
       .make_kernel = [](ArgumentList arguments) -> Kernel { return InList(arguments); },
       .form = kSeesNulls});
  registry.Add(
      {.doc = {"NULLIF(value, other)", "NULL if the two are equal, else the first.", "NULLIF(0, 0)", "NULL"},
       .types = NullIfTypes,
       .make_kernel = MakeNullIfKernel,
       .form = kSeesNulls});
}

}  // namespace millrace
