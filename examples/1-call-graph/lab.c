// A courier sends each parcel to the nearest depot, then prints the fullest depot's load.
#include <stdio.h>

enum { DEPOTS = 100, PARCELS = 2500, MAP_SIZE = 10000 };

struct point {
    int x, y;
};

struct parcel {
    struct point address;
    int grams, depot;
};

static struct point depots[DEPOTS];
static struct parcel parcels[PARCELS];

static int random_below(int limit)
{
    static unsigned state = 7;
    state = state * 1103515245 + 12345;
    return (int)(state >> 8) % limit;
}

static void make_orders(void)
{
    for (int i = 0; i < DEPOTS; i++) {
        depots[i].x = random_below(MAP_SIZE);
        depots[i].y = random_below(MAP_SIZE);
    }
    for (int i = 0; i < PARCELS; i++) {
        parcels[i].address.x = random_below(MAP_SIZE);
        parcels[i].address.y = random_below(MAP_SIZE);
        parcels[i].grams = 100 + random_below(5000);
    }
}

// The square of the distance, which is enough for comparing.
static int distance(struct point a, struct point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static int nearest_depot(struct point address)
{
    int best = 0, shortest = 2 * MAP_SIZE * MAP_SIZE;
    for (int i = 0; i < DEPOTS; i++) {
        int length = distance(address, depots[i]);
        if (length < shortest) {
            shortest = length;
            best = i;
        }
    }
    return best;
}

static void route_parcels(void)
{
    for (int i = 0; i < PARCELS; i++)
        parcels[i].depot = nearest_depot(parcels[i].address);
}

static int load_of(int depot)
{
    int grams = 0;
    for (int i = 0; i < PARCELS; i++)
        if (nearest_depot(parcels[i].address) == depot)
            grams += parcels[i].grams;
    return grams;
}

static void print_fullest(void)
{
    int fullest = 0, most = 0;
    for (int depot = 0; depot < DEPOTS; depot++) {
        int grams = load_of(depot);
        if (grams > most) {
            most = grams;
            fullest = depot;
        }
    }
    printf("Depot %d is the fullest, with %d g.\n", fullest, most);
}

int main(void)
{
    make_orders();
    route_parcels();
    printf("The first parcel goes to depot %d.\n", parcels[0].depot);
    print_fullest();
    return 0;
}
