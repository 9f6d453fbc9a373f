from rooms.closures import require_open


class Conflict(Exception):
    pass


class Diary:
    def __init__(self, closures=()):
        self.closures = list(closures)
        self.bookings = {}

    def require_free(self, room, start, end, ignore=None):
        # Bookings may touch, unlike the inclusive day ranges that spans.overlaps compares.
        for number, (other_room, other_start, other_end) in self.bookings.items():
            if number != ignore and other_room == room and start < other_end and other_start < end:
                raise Conflict(number)

    def book(self, room, start, end):
        require_open(self.closures, start, end)
        self.require_free(room, start, end)
        number = len(self.bookings) + 1
        self.bookings[number] = (room, start, end)
        return number

    def move(self, number, start, end):
        require_open(self.closures, start, end)
        room = self.bookings[number][0]
        self.require_free(room, start, end, ignore=number)
        self.bookings[number] = (room, start, end)
