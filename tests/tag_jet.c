// tag_jet BUNDLE OUTPUT: reads an event and a jet, and prints the domain flag and each member's probability above 0.99.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tagcast.h"

static void need(bool holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message ? message : tagcast_last_error());
  exit(1);
}

int main(int count, char** arguments) {
  size_t particles, constituents;
  need(count == 3 && scanf("%zu %zu", &particles, &constituents) == 2, "the sizes are missing");
  size_t* jet = calloc(constituents + 1, sizeof *jet);
  TagcastParticle* record = calloc(particles, sizeof *record);
  for (size_t i = 0; i < constituents; i++) need(scanf("%zu", &jet[i]) == 1, "a constituent is missing");
  for (TagcastParticle* p = record; p < record + particles; p++) {
    int read = scanf("%" SCNd32 "%" SCNd32 "%" SCNd64, &p->id, &p->status, &p->mother);
    for (int i = 0; i < 4; i++) read += scanf("%lf", &p->momentum[i]);
    for (int i = 0; i < 3; i++) read += scanf("%lf", &p->production[i]);
    need(read == 10, "a particle is missing");
  }

  TagcastSurrogate* surrogate = tagcast_open(arguments[1]);
  need(surrogate != NULL, NULL);
  double* members = calloc(tagcast_members(surrogate), sizeof *members);
  bool in_domain;
  need(tagcast_probabilities(surrogate, record, particles, jet, constituents, arguments[2], 0.99, members, &in_domain), NULL);
  printf("%d", in_domain);
  for (size_t member = 0; member < tagcast_members(surrogate); member++) printf(" %.17g", members[member]);
  tagcast_close(surrogate);
  return 0;
}
