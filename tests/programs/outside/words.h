#pragma once

int smallest_length(void);
