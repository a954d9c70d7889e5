// OpenCV names a function by the compiler's whole signature. The ITT collector uses this too, so it
// depends on nothing.
#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace traceglass::opencv {

// Removes the brackets that start `text`, with all they hold, and returns that.
inline std::string_view take_bracketed(std::string_view& text, char close) {
  const char open = text.front();
  size_t size = 0;
  for (size_t depth = 0; size < text.size();) {
    const char letter = text[size++];
    depth += letter == open;
    if (letter == close && --depth == 0) break;
  }
  std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

// "void cv::blur(InputArray, int) const [with T = int]" gives "cv::blur", as GCC, Clang or MSVC
// write it. Text with no list of parameters stays as it is.
inline std::string function_name(std::string_view signature) {
  std::string name;
  bool had_parameters = false;
  for (std::string_view rest = signature; !rest.empty();) {
    const char letter = rest.front();
    if ((name == "operator" || name.ends_with("::operator")) && !std::isalnum(letter & 0xff) &&
        letter != '_') {
      std::string_view symbol = rest.substr(0, rest.find('(', 1));
      name += symbol;
      rest.remove_prefix(symbol.size());
    } else if (rest.starts_with("(anonymous ") || rest.starts_with("(lambda ")) {
      name += take_bracketed(rest, ')');
    } else if (rest.starts_with("(*")) {  // it returns a pointer to a function
      rest.remove_prefix(1);
    } else if (letter == '(') {
      take_bracketed(rest, ')');
      if (name == "decltype") continue;
      had_parameters = true;
      if (rest.starts_with(" const::")) rest.remove_prefix(6);
      if (!rest.starts_with("::")) break;  // otherwise something local to the function follows
    } else if (rest.starts_with("<lambda(")) {
      take_bracketed(rest, '>');
      name += "<lambda>";
      had_parameters = true;
      if (!rest.starts_with("::")) break;
    } else if (letter == '<') {
      name += take_bracketed(rest, '>');
    } else {
      letter == ' ' || letter == '*' || letter == '&' ? name.clear() : name.push_back(letter);
      rest.remove_prefix(1);
    }
  }
  return had_parameters && !name.empty() ? name : std::string(signature);
}

}  // namespace traceglass::opencv
