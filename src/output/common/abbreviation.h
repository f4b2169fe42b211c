/* Shortens the C++ names in a text, by leaving out what tells least. Other words stay. */
#pragma once

#include "util/pool.h"

/* Each step includes those before it. From `ns::Grid<3>::solve(int) const`, they leave: */
enum abbreviation {
    WITHOUT_PARAMETERS, /* ns::Grid<3>::solve */
    WITHOUT_TEMPLATES,  /* ns::Grid::solve */
    WITHOUT_NAMESPACES, /* Grid::solve */
    WITHOUT_CLASSES     /* solve */
};

const char *abbreviated(const char *text, enum abbreviation step, struct pool *pool);
