// The grammar of formulas. It never backtracks past an action, and every way to fail is a rule that throws.
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>
#include <tao/pegtl/utf8.hpp>

#include "formula/builder.hpp"

namespace thalweg::formula {
namespace {

using namespace tao::pegtl;

/// Matches Rule, and hands the text to a member of Builder.
template <auto Member, class... Rule>
struct Tell : seq<Rule...> {};
/// Matches Rule, and applies an operation to what is on the stack.
template <Operation Kind, class... Rule>
struct Operate : seq<Rule...> {};

// clang-format off
template <class... Rule>
struct Wide : seq<not_at<seven>, sor<Rule...>> {};  // Spares ASCII the decoding.
struct Gap : star<sor<space, Wide<utf8::ranges<0x2000, 0x200B>, utf8::one<0xA0, 0x202F, 0x3000, 0xFEFF>>>> {};
template <class Rule>
struct Token : seq<Rule, Gap> {};

struct Plus   : Token<one<'+'>> {};
struct Minus  : Token<utf8::one<U'-', U'−', U'–'>> {};
struct Times  : Token<utf8::one<U'*', U'×', U'·', U'⋅', U'∗'>> {};
struct Over   : Token<utf8::one<U'/', U'÷', U'∕'>> {};
struct Raised : Token<sor<one<'^'>, two<'*'>>> {};

// A letter of any script is whatever lies outside the blocks of punctuation, superscripts and symbols.
struct Letter : sor<identifier_first,
                    Wide<utf8::ranges<U'µ', U'µ', 0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x1FFF, 0x2080, 0x218F, 0x2C00, 0x2FFF,
                                      0x3005, 0x3007, 0x3040, 0xFEFE, 0xFF21, 0xFF3A, 0xFF41, 0xFF5A, 0xFF66, 0xFFDC,
                                      0x10000, 0x10FFFF>>> {};
struct Name        : seq<Letter, star<sor<Letter, digit, seq<one<'.'>, sor<Letter, digit>>>>> {};
struct QuotedName  : seq<one<'`'>, star<utf8::not_one<U'`'>>, opt<one<'`'>>> {};
struct Mantissa    : sor<seq<plus<digit>, opt<one<'.'>, star<digit>>>, seq<one<'.'>, plus<digit>>> {};
struct Number      : seq<Mantissa, opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>> {};
struct Superscript : seq<opt<utf8::one<U'⁻'>>, plus<utf8::ranges<U'⁴', U'⁹', U'²', U'³', U'¹', U'¹', U'⁰'>>> {};
struct Anything    : sor<utf8::any, any, eof> {};

struct Sum;
struct Signed;
template <class Rule>
struct Nested : seq<Tell<&Builder::descend, success>, Rule, Tell<&Builder::ascend, success>> {};

struct NoOperator : sor<Tell<&Builder::missing_times, sor<Number, Name, QuotedName, one<'('>>>,
                        Tell<&Builder::missing_operator, Anything>> {};
template <class Rule>
struct Bracketed : seq<Tell<&Builder::open_bracket, one<'('>>, Gap, Nested<Rule>,
                       sor<Tell<&Builder::close_bracket, one<')'>>, NoOperator>> {};
struct Call : seq<at<Name, Gap, one<'('>>, Tell<&Builder::begin_call, Name>, Gap,
                  Tell<&Builder::end_call, Bracketed<list<Sum, Token<one<','>>>>>> {};
struct Atom : Token<sor<Tell<&Builder::number, Number>, Call, Tell<&Builder::name, Name>,
                        Tell<&Builder::quoted_name, QuotedName>, Bracketed<Sum>,
                        Tell<&Builder::missing_operand, Anything>>> {};

struct Power   : seq<Atom, opt<sor<Token<Tell<&Builder::superscript, Superscript>>,
                                   Operate<Operation::power, Raised, Nested<Signed>>>>> {};
struct Signed  : sor<Operate<Operation::negate, Minus, Nested<Signed>>, seq<Plus, Nested<Signed>>, Power> {};
struct Product : seq<Signed, star<sor<Operate<Operation::multiply, Times, Signed>,
                                      Operate<Operation::divide, Over, Signed>>>> {};
struct Sum     : seq<Product, star<sor<Operate<Operation::add, Plus, Product>,
                                       Operate<Operation::subtract, Minus, Product>>>> {};
struct Whole   : seq<Gap, list<Tell<&Builder::end_side, Sum>, Token<Tell<&Builder::equals, one<'='>>>>,
                     sor<eof, NoOperator>> {};
// clang-format on

template <class Rule>
struct Action : nothing<Rule> {};

template <auto Member, class... Rule>
struct Action<Tell<Member, Rule...>> {
  template <class Input>
  static void apply(const Input& matched, Builder& builder) {
    (builder.*Member)(matched.string_view());
  }
};

template <Operation Kind, class... Rule>
struct Action<Operate<Kind, Rule...>> {
  static void apply0(Builder& builder) { builder.operate(Kind); }
};

}  // namespace

std::vector<Side> parse(Parsed& parsed, std::size_t side_count) {
  Builder builder(parsed, side_count);
  memory_input<tracking_mode::lazy> input(parsed.text, "");
  tao::pegtl::parse<Whole, Action>(input, builder);
  return builder.finish();
}

}  // namespace thalweg::formula
