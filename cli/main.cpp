#include "program.hpp"

int main(int count, char** words) { return thalweg::cli::run_program({words + 1, words + count}); }
